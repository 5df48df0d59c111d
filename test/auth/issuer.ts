import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { listen } from '../support/loopback.js';

export async function newKey(kid) {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid } };
}

export async function startIssuer() {
  const { url } = await listen(({ url }, response) => {
    issuer.requests++;
    const body = url === '/keys' ? { keys: [issuer.key.jwk] } : { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` };
    response.writeHead(issuer.status).end(issuer.status === 200 ? JSON.stringify(body) : 'down');
  });
  const issuer = {
    url,
    key: await newKey('one'),
    status: 200,
    requests: 0,
    settings: (more = {}) => ({ issuers: [{ id: 'corp', issuer: url, audience: 'signalbox', ...more }] }),
    claims: (more = {}) => ({ iss: url, aud: 'signalbox', sub: 'team-a', exp: Date.now() / 1000 + 300, ...more }),
    token: (claims = {}, key?): Promise<string> => {
      const { kid, privateKey } = key ?? issuer.key;
      return new SignJWT(issuer.claims(claims)).setProtectedHeader({ alg: 'ES256', kid }).sign(privateKey);
    },
  };
  return issuer;
}
