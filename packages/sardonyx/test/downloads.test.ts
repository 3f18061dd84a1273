import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InferenceSession } from "sardonyx";
import { file, hangUp, startServer, status } from "../../onnx-loader/test/loopback.ts";
import { DIGITS, workspace } from "./helpers/cli.ts";

const hub = await startServer();
const stranger = await startServer();
const { folder, sardonyx, write } = workspace();

/** Serves the digits model only with the login. */
function guarded(request, response) {
  const handler =
    request.headers.authorization === "Bearer a:b" ? file(readFileSync(DIGITS)) : status(401);
  handler(request, response);
}

test("a session takes the options of a download", async () => {
  const url = hub.route("/session.onnx", guarded, hangUp);
  const options = { headers: { authorization: "Bearer a:b" }, cache: join(folder, "of-sessions") };
  await using online = await InferenceSession.create(url, options);
  await using offline = await InferenceSession.create(url, options);
  expect([online.inputs[0].name, offline.inputs[0].name]).toEqual(["pixels", "pixels"]);
});

test("the command line keeps a download unless it is told not to", async () => {
  const url = hub.route("/kept.onnx", guarded);
  const inspect = async (...flags) =>
    (await sardonyx("inspect", url, "-H", "Authorization: Bearer a:b", ...flags)).code;
  expect([await inspect("--no-cache"), existsSync(join(folder, "cache"))]).toEqual([0, false]);
  expect(await inspect()).toBe(0);
  hub.route("/kept.onnx", hangUp);
  expect([await inspect(), await inspect("--no-cache"), await inspect("--cache", "other")]).toEqual(
    [0, 1, 1],
  );
});

test("convert takes headers from a file, and a folder for its cache", async () => {
  write({ "login.txt": "Accept: */*\r\nAuthorization: Bearer a:b\r\n" });
  const url = hub.route("/converted.onnx", guarded);
  const flags = [
    "--header",
    "@login.txt",
    "--cache",
    "named",
    "--float32-to-float16",
    "-o",
    "out.onnx",
  ];
  expect(await sardonyx("convert", url, ...flags)).toMatchObject({ code: 0 });
  expect(existsSync(join(folder, "named/downloads-v1"))).toBe(true);
});

test.each([[["-H", "Bearer secret"]], [["--cache", "x", "--no-cache"]], [["--cache", ""]]])(
  "wrong flags are refused, and no token is shown: %j",
  async (flags) => {
    const { code, stderr } = await sardonyx("inspect", DIGITS, ...flags);
    expect([code, stderr.includes("secret")]).toEqual([2, false]);
  },
);

test("serve refuses headers for models at two origins", async () => {
  const urls = [hub.route("/ours.onnx", guarded), `${stranger.origin}/theirs.onnx`];
  const { code, stderr } = await sardonyx(
    "serve",
    ...urls,
    "-H",
    "Authorization: Bearer a:b",
    "--port",
    "0",
  );
  expect([code, stranger.requestsFor("/theirs.onnx").length]).toEqual([2, 0]);
  expect(stderr).toContain("--header is for one origin");
});

test("serve names a bad model without its token", async () => {
  const url = hub.route("/bad.onnx", file(Buffer.from("<html>")));
  const { stderr } = await sardonyx("serve", `${url}?token=secret`, "--port", "0");
  expect(stderr).toContain(`"${url}": `);
});
