import { afterAll } from "bun:test";

/**
 * Returns a function that starts a server, and waits for the URL that it prints. No server outlives
 * the tests.
 */
export function serverStarter(cwd) {
  const children = [];
  afterAll(() => {
    for (const child of children) child.kill("SIGKILL");
  });
  return async (command, env = {}) => {
    const child = Bun.spawn(command, {
      cwd,
      env: { ...process.env, ...env },
      stdout: "pipe",
      stderr: "pipe",
    });
    children.push(child);
    const { value } = await child.stdout.getReader().read();
    const printed = new TextDecoder().decode(value);
    const url = /http:\/\/[\w.]+:\d+/.exec(printed)?.[0];
    if (!url) throw new Error(`The server did not start: ${await child.stderr.text()}`);
    return { child, url, printed };
  };
}
