/** A reverse proxy on the loopback, which serves Berth under a path's prefix and nothing outside it. */

import { once } from "node:events";
import { createServer, request } from "node:http";
import { pipeline } from "node:stream";

const ignore = () => {};

export class Proxy {
  /** It closes no idle connection, as a client could be about to use it. */
  #server = createServer({ keepAliveTimeout: 0 });
  #sockets = new Set();

  /** `target` gives the URL of the server for each request, if there is one. */
  constructor(prefix, target) {
    this.prefix = prefix;
    this.target = target;
    this.#server.on("connection", (socket) => this.#sockets.add(socket.on("error", ignore)));
    this.#server.on("request", (asked, answer) => this.#pass(asked, answer));
    this.#server.on("upgrade", (asked, socket) => this.#upgrade(asked, socket));
  }

  /** Resolves with its URL. */
  async listen() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${this.#server.address().port}${this.prefix}`;
  }

  close() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #forward({ url, method, headers }) {
    const target = url.startsWith(`${this.prefix}/`) && this.target();
    return target && request(target + url.slice(this.prefix.length), { method, headers, agent: false });
  }

  #pass(asked, answer) {
    const forwarded = this.#forward(asked);
    if (!forwarded) return answer.writeHead(502).end();
    forwarded.on("error", () => (answer.headersSent ? answer.destroy() : answer.writeHead(502).end()));
    forwarded.on("response", (response) => {
      answer.writeHead(response.statusCode, response.headers).flushHeaders();
      pipeline(response, answer, ignore);
    });
    answer.on("close", () => forwarded.destroy());
    asked.pipe(forwarded);
  }

  #upgrade(asked, socket) {
    const forwarded = this.#forward(asked);
    if (!forwarded) return socket.destroy();
    forwarded.on("error", () => socket.destroy());
    forwarded.on("response", ({ statusCode }) => socket.end(`HTTP/1.1 ${statusCode} Refused\r\n\r\n`));
    forwarded.on("upgrade", ({ headers }, upstream, start) => {
      const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
      socket.write(start);
      pipeline(socket, upstream, socket, ignore);
    });
    forwarded.end();
  }
}
