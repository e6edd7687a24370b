// An official TypeScript client that is given nothing but a URL. It signs in, sends a thought and prints the result.
// Arguments: the SDK's major version, the URL and the login.
const [version, url, login] = process.argv.slice(2);
const modules =
  version === "1"
    ? ["index", "streamableHttp", "auth"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`)
    : ["@modelcontextprotocol/client"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));

// Nothing listens there: the browser below stops at the redirect.
const CALLBACK = "http://127.0.0.1/callback";

// Does what a user does in a browser, and returns the parameters that the provider sends back.
async function browse(address) {
  const cookies = new Map();
  while (!address.href.startsWith(CALLBACK)) {
    if (address.pathname.startsWith("/interaction/")) address.searchParams.set("login", login);
    const page = await fetch(address, { redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    if (!page.headers.has("location")) throw new Error(await page.text());
    for (const cookie of page.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    address = new URL(page.headers.get("location"), address);
  }
  if (address.searchParams.has("error")) throw new Error(address.search);
  return address.searchParams;
}

const kept = {};
const authProvider = {
  redirectUrl: CALLBACK,
  clientMetadata: { redirect_uris: [CALLBACK], token_endpoint_auth_method: "none" },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (state) => (kept.discovery = state),
  redirectToAuthorization: async (address) => (kept.answer = await browse(address)),
};

const transport = () => new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider });
const newClient = () => new sdk.Client({ name: "sign-in", version: "1" });

const first = transport();
await newClient()
  .connect(first)
  .catch((error) => (kept.answer ? first.finishAuth(version === "1" ? kept.answer.get("code") : kept.answer) : Promise.reject(error)));

const client = newClient();
await client.connect(transport());
const result = await client.callTool({ name: "sequential_thinking", arguments: { thought: "Signed in." } });
console.log(result.content[0].text);
await client.close();
