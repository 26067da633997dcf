// A loopback proxy for a checker that cannot send a token. Host and Origin pass unchanged.
// Prints its own port, then reads the server's from stdin.
import { once } from "node:events";
import http from "node:http";

let port;
const proxy = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${process.env.TERMKEEP_TOKEN}` };
  const options = { host: "127.0.0.1", port, method: request.method, path: request.url, headers };
  const onward = http.request({ ...options, agent: false }, (answer) => {
    response.writeHead(answer.statusCode, answer.headers).flushHeaders();
    answer.on("error", () => response.destroy()).pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
console.log(proxy.address().port);
process.stdin.on("data", (line) => (port = Number(line))).on("end", () => process.exit());
