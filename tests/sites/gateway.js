// Stands in for a hosted browser service: TLS and two credentials in front of a Chrome's debugging socket. Prints its port.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";

const [target, key, token] = process.argv.slice(2);
const chrome = new URL(target);

const server = createServer({ key: readFileSync("key.pem"), cert: readFileSync("cert.pem") });
server.on("upgrade", ({ url, headers }, client) => {
  client.on("error", () => client.destroy());
  const query = new URL(url, chrome).searchParams;
  if ((headers["x-api-key"] ?? query.get("key")) !== key || query.get("token") !== token) {
    // As careless as some real ones.
    const echo = `${headers["x-api-key"]} may not open ${url}`;
    return client.end(`HTTP/1.1 401 Unauthorized\r\ncontent-length: ${echo.length}\r\n\r\n${echo}`);
  }
  const passed = Object.entries({ ...headers, host: chrome.host }).map(([name, value]) => `${name}: ${value}\r\n`);
  const upstream = connect(Number(chrome.port), chrome.hostname).on("error", () => client.destroy());
  upstream.write(`GET ${chrome.pathname} HTTP/1.1\r\n${passed.join("")}\r\n`);
  client.pipe(upstream).pipe(client);
});
server.listen(0, "127.0.0.1", () => console.log(`${server.address().port}`));
