import { createECDH, createPrivateKey, hash, type JsonWebKey, type KeyObject } from 'node:crypto';
import type { AgentCard } from '@a2a-js/sdk';
import { Injectable } from '@nestjs/common';
import { FlattenedSign } from 'jose';
import { sortKeys } from '../common/json.js';
import { Keyring } from '../database/keyring.js';

export interface SignedCard {
  card: object;
  /** Weak, because the same card signed twice has different signatures. */
  etag: string;
}

export const JWKS_PATH = '.well-known/jwks.json';

/** Signs cards with an ES256 key that is derived from the server's secret, so it is the same after a restart. */
@Injectable()
export class CardSigner {
  readonly publicKey: JsonWebKey & { kid: string };
  private readonly privateKey: KeyObject;

  constructor(keyring: Keyring) {
    const secret = keyring.derive('agent card');
    const curve = createECDH('prime256v1');
    curve.setPrivateKey(secret);
    const point = curve.getPublicKey();
    const jwk = { crv: 'P-256', kty: 'EC', x: point.toString('base64url', 1, 33), y: point.toString('base64url', 33) };
    // The id is the key's RFC 7638 thumbprint.
    this.publicKey = { ...jwk, kid: hash('sha256', JSON.stringify(jwk), 'base64url'), alg: 'ES256', use: 'sig' };
    this.privateKey = createPrivateKey({ key: { ...jwk, d: secret.toString('base64url') }, format: 'jwk' });
  }

  /**
   * 1.0 signs a card without its empty and unknown fields, which would leave a 0.3 card's `url` unsigned. So a 0.3
   * card has a signature over all of it first, and then the one that a 1.0 client checks.
   */
  async sign(unsigned: object, version: string, baseUrl: string): Promise<SignedCard> {
    const sdk = await import('@a2a-js/sdk');
    const whole = JSON.stringify(unsigned, sortKeys);
    const card = JSON.parse(JSON.stringify(unsigned)) as AgentCard;
    // The official JavaScript client checks a card that it has already parsed, which loses the security schemes.
    const forms =
      version === '0.3'
        ? [whole, sdk.canonicalizeAgentCard(card)]
        : [card, sdk.AgentCard.fromJSON(card)].map(sdk.canonicalizeAgentCard);
    const payloads = [...new Set(forms)];
    const { kid } = this.publicKey;
    const header = { alg: 'ES256', typ: 'JOSE', kid, jku: `${baseUrl}/${JWKS_PATH}` };
    const signatures = await Promise.all(
      payloads.map(async (payload) => {
        const signed = await new FlattenedSign(new TextEncoder().encode(payload))
          .setProtectedHeader(header)
          .sign(this.privateKey);
        return { protected: signed.protected, signature: signed.signature };
      }),
    );
    return { card: { ...card, signatures }, etag: `W/"${hash('sha256', kid + whole, 'base64url')}"` };
  }
}
