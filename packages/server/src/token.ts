import { Refusal } from "./refusal.ts";

/** Its time depends on the length of what was given, and never on how much of that is right. */
function matches(given: string, token: string): boolean {
  let difference = given.length ^ token.length;
  for (let index = 0; index < given.length; index++) {
    difference |= given.charCodeAt(index) ^ token.charCodeAt(index % token.length);
  }
  return difference === 0;
}

export function checkToken(request: Request, token: string): void {
  const given = /^Bearer +(\S+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (given !== undefined && matches(given, token)) return;
  const problem =
    given === undefined ? 'Send the header "Authorization: Bearer TOKEN".' : "The token is wrong.";
  throw new Refusal(401, problem, { "www-authenticate": "Bearer" });
}
