// An OpenID provider on loopback, as strict as its library makes it: a client that asks for no scope is denied.
// Anyone may sign in under any name, and gets a JWT for the resource that was asked for.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";

const { issuer, clientId, redirectUris, tokenSeconds, refreshTokens, teams } = JSON.parse(process.argv[2]);
const API_SCOPES = ["thoughts", "thoughts:write"];
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const browserClient = {
  client_id: clientId,
  redirect_uris: redirectUris,
  token_endpoint_auth_method: "none",
  grant_types: ["authorization_code", "refresh_token"],
};

// The library's own pages load a font from the internet.
const SIGN_IN_PAGE = `<!doctype html><title>Sign in</title><form><input name="login"><button>Sign in</button></form>`;

const provider = new Provider(issuer, {
  clients: redirectUris.length ? [browserClient] : [],
  jwks: { keys: [{ ...key, kid: randomUUID() }] },
  cookies: { keys: [randomUUID()] },
  scopes: ["openid", "offline_access", ...API_SCOPES],
  ttl: { AccessToken: tokenSeconds },
  clientBasedCORS: () => true,
  issueRefreshToken: (_, client) => refreshTokens && client.grantTypeAllowed("refresh_token"),
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  extraTokenClaims: (_, token) => ({ teams: teams[token.accountId] }),
  renderError(context, error) {
    context.body = error;
  },
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: API_SCOPES.join(" "), accessTokenFormat: "jwt" }),
    },
  },
});

// The sign-in page, which every user of the library writes. Signing in also consents to all that the client asked for.
provider.use(async (context, next) => {
  if (!context.path.startsWith("/interaction/")) return next();

  const accountId = context.query.login;
  if (!accountId) {
    context.body = SIGN_IN_PAGE;
    return;
  }
  const { params } = await provider.interactionDetails(context.req, context.res);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  if (params.scope) grant.addOIDCScope(params.scope);
  if (params.scope && params.resource) grant.addResourceScope(params.resource, params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  context.redirect(await provider.interactionResult(context.req, context.res, result));
});

provider.listen(new URL(issuer).port, "127.0.0.1");
