// Drives termkeep with an official TypeScript client, and prints what it saw as JSON.
// Usage: node client.js 1|2 legacy|auto URL|PROGRAM
const [major, mode, target] = process.argv.slice(2);

const modules = {
  1: ["index", "stdio", "streamableHttp"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`),
  2: ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"],
};
const sdk = Object.assign({}, ...(await Promise.all(modules[major].map((name) => import(name)))));

const headers = { Authorization: `Bearer ${process.env.TERMKEEP_TOKEN}` };
const transport = target.startsWith("http:")
  ? new sdk.StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } })
  : new sdk.StdioClientTransport({ command: target, args: ["mcp"], env: process.env });
const client = new sdk.Client(
  { name: `typescript-${major}`, version: "1" },
  { versionNegotiation: { mode } },
);
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(transport);

function call(name, args, options) {
  const params = { name: `terminal_${name}`, arguments: args };
  return major === "1" ? client.callTool(params, undefined, options) : client.callTool(params, options);
}
const text = async (...args) => (await call(...args)).content[0].text;

const seen = {
  era: client.getProtocolEra?.() ?? "legacy",
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  asked: await text("run", { command: "read -p 'Name? ' name; echo \"hi $name\"; (exit 3)" }),
  answered: await text("send", { text: "Zoë" }),
  unread: await text("read", {}),
  picture: (await call("screen", { format: "png" })).content.at(-1).mimeType,
  failed: (await call("read", { terminal: "nobody" })).isError,
};

// The first report of progress cancels the wait, which must not end the command.
const cancel = new AbortController();
const options = { signal: cancel.signal, onprogress: () => cancel.abort() };
seen.cancelled = await call("run", { command: "sleep 600" }, options).then(() => false, () => true);
seen.interrupted = await text("interrupt", {});

console.log(JSON.stringify({ ...seen, errors }));
await client.close();
