PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE terminals (id TEXT PRIMARY KEY, record TEXT NOT NULL);
INSERT INTO terminals VALUES('t817429','{"id":"t817429","workspace":"sample","name":"main","nonce":"2e0c22dbb656","creator":"cli","cols":120,"rows":40,"output_limit":134217728,"description":null,"program":{"command":null,"args":null,"shell":null,"cwd":"/","env_names":[],"repeatable":true},"launch":1,"launch_offset":0,"owning":[],"pid":12783,"started":1798803366.7173505,"kill_at":null,"exited":1798803366.812307,"exit_code":5,"inputs":3,"input_queued":false,"input_lost":false,"stack":{"at_prompt":false,"alternate":false,"view_changed_at":770,"shells":[{"id":0,"dialect":"bash","cwd":"/","pid":12783,"where":null,"relayed":false,"by_file":true,"holder":null,"phase":"prompting","command":null,"by_echo":false,"typist":"person","typed_from":null,"one_line":true,"ready_at":640,"entered_at":640,"disturbed":false}],"last_command":3,"last_shell":0,"prompts":3},"scanned":776}');
INSERT INTO terminals VALUES('t672063','{"id":"t672063","workspace":"sample","name":"job","nonce":"ff4275834921","creator":"cli","cols":120,"rows":40,"output_limit":134217728,"description":null,"program":{"command":"sleep 0.5; echo unread","args":null,"shell":null,"cwd":"/","env_names":[],"repeatable":true},"launch":1,"launch_offset":0,"owning":[],"pid":12788,"started":1798803366.885896,"kill_at":null,"exited":1798803367.3909001,"exit_code":0,"inputs":0,"input_queued":false,"input_lost":false,"stack":{"at_prompt":false,"alternate":false,"view_changed_at":0,"shells":[{"id":0,"dialect":null,"cwd":"/","pid":12788,"where":null,"relayed":false,"by_file":true,"holder":null,"phase":"prompting","command":null,"by_echo":false,"typist":"person","typed_from":null,"one_line":true,"ready_at":0,"entered_at":0,"disturbed":false}],"last_command":1,"last_shell":0,"prompts":0},"scanned":8}');
CREATE TABLE commands (
    terminal TEXT, number INTEGER, record TEXT NOT NULL, PRIMARY KEY (terminal, number)
) WITHOUT ROWID;
INSERT INTO commands VALUES('t672063',1,'{"number":1,"text":"sleep 0.5; echo unread","who":"cli","cwd":"/","where":null,"started":1798803366.8873405,"start":0,"end":8,"exit_code":0,"duration":0.5036,"request":null,"cut_short":true,"unhookable":false}');
INSERT INTO commands VALUES('t817429',1,'{"number":1,"text":"echo \u6f22\u5b57","who":"cli","cwd":"/","where":null,"started":1798803366.7255552,"start":257,"end":265,"exit_code":0,"duration":0.0017,"request":"5c420eb5417f20aa","cut_short":false,"unhookable":false}');
INSERT INTO commands VALUES('t817429',2,'{"number":2,"text":"false","who":"cli","cwd":"/","where":null,"started":1798803366.7662368,"start":517,"end":517,"exit_code":1,"duration":0.0026,"request":"a77c71713860bd4e","cut_short":false,"unhookable":false}');
INSERT INTO commands VALUES('t817429',3,'{"number":3,"text":"exit 5","who":"cli","cwd":"/","where":null,"started":1798803366.8093727,"start":770,"end":776,"exit_code":5,"duration":0.0029,"request":"d38506bcb5adc636","cut_short":true,"unhookable":false}');
CREATE TABLE readers (
    terminal TEXT, reader TEXT, record TEXT NOT NULL, PRIMARY KEY (terminal, reader)
) WITHOUT ROWID;
INSERT INTO readers VALUES('t672063','cli','{"position":0,"skipped":[],"saw":{"launch":1,"shell":0,"command":1},"saw_password":false,"told_end":-1,"told_exit":0,"told_input":-1,"told_prompt":"","told_ports":[],"told_rows":[]}');
INSERT INTO readers VALUES('t672063','other','{"position":8,"skipped":[],"saw":null,"saw_password":false,"told_end":8,"told_exit":1,"told_input":-1,"told_prompt":"","told_ports":[],"told_rows":[]}');
INSERT INTO readers VALUES('t817429','cli','{"position":776,"skipped":[],"saw":null,"saw_password":false,"told_end":776,"told_exit":1,"told_input":-1,"told_prompt":"","told_ports":[],"told_rows":[]}');
COMMIT;
PRAGMA user_version = 1;
