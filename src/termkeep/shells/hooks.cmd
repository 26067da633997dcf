:: termkeep's hooks for cmd. `call %__tk% LABEL` runs one; {NONCE} and {ESC} are filled in first.
:: What they print is described in host/windows/cmd_marks.py.
:: Every line has an @ of its own, since turning echo off could also turn the prompt off.
@goto %1

:init
@"%SystemRoot%\System32\chcp.com" 65001 >nul
@goto prompt

:hush
@echo {ESC}]133;h;{NONCE};{ESC}\
@goto undo

:: Takes back the directory and variables that were for one command. Ctrl-C skips `end`, so the
:: next command does this too.
:undo
@if defined __tk_back cd /d "%__tk_back%"
@if defined __tk_names for %%n in (%__tk_names%) do @call set "%%n=%%__tk_old_%%n%%"
@if defined __tk_names for %%n in (%__tk_names%) do @set "__tk_old_%%n="
@set "__tk_back="
@set "__tk_names="
@exit /b 0

:keep
@call set "__tk_old_%2=%%%2%%"
@set "__tk_names=%__tk_names% %2"
@exit /b 0

:leave
@set "__tk_back=%cd%"
@exit /b 0

:run
@if defined __tk_back call :undo >nul
@if defined __tk_names call :undo >nul
@goto start

:start
@echo {ESC}]133;s;{NONCE};%2{ESC}\
@exit /b 0

:end
@set "__tk_status=%errorlevel%"
@if defined __tk_back call :undo >nul
@if defined __tk_names call :undo >nul
@echo {ESC}]133;e;{NONCE};%__tk_status%;"%cd%"{ESC}\
@echo on
@if not defined PROMPT goto prompt
@if "%PROMPT:{NONCE}=%"=="%PROMPT%" call :prompt
@exit /b %__tk_status%

:prompt
@if not defined PROMPT set "PROMPT=$P$G"
@set "PROMPT=$E]133;p;{NONCE};$P$E\%PROMPT%$E]133;r;{NONCE};$E\"
@exit /b 0
