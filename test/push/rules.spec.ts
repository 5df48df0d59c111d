import { describe, expect, it } from '@jest/globals';
import { resolveConfig } from '../../src/index.js';
import { isRefused, publicLookup } from '../../src/push/address-rules.js';
import { pauseAfter } from '../../src/push/courier.js';
import { DELIVERY_LIMITS, DeliveryQueue } from '../../src/push/delivery-queue.js';
import { FairQueue } from '../../src/push/fair-queue.js';
import { gate } from '../support/waiting.js';

describe('the address rules', () => {
  const refused = (host, allow: string[] = []) => isRefused(new URL(`http://${host}/`), allow);

  it.each([
    ...['127.0.0.1', '127.1', '2130706433', '0x7f.1', '0.0.0.0', '10.1.2.3', '172.16.0.1', '192.168.1.1'],
    ...['169.254.1.1', '100.64.0.1', '224.0.0.1', 'localhost', 'LOCALHOST.', 'app.localhost'],
    ...[
      '[::1]',
      '[::]',
      '[fe80::1]',
      '[fd00::1]',
      '[::ffff:10.0.0.1]',
      '[::7f00:1]',
      '[64:ff9b::a00:1]',
      '[2002:a00:1::]',
    ],
  ])('refuse %s', (host) => expect(refused(host)).toBe(true));

  it.each(['93.184.216.34', '[2606:2800::1]', 'hooks.example', 'localhost.example'])('accept %s', (host) =>
    expect(refused(host)).toBe(false),
  );

  it('exempt a listed host on any port, and a listed port alone', () => {
    expect(refused('localhost:81', ['LocalHost'])).toBe(false);
    expect(refused('[::1]:81', ['[::1]'])).toBe(false);
    expect(refused('10.0.0.1', ['10.0.0.1:80'])).toBe(false);
    expect(refused('10.0.0.1:81', ['10.0.0.1:80'])).toBe(true);
    expect(refused('10.0.0.2', ['10.0.0.1'])).toBe(true);
  });

  it('pass on what a name resolves to only if every address is public', async () => {
    const resolving = (addresses: string[], all: boolean) => {
      const lookup = publicLookup((_name, _options, done) =>
        done(
          null,
          addresses.map((address) => ({ address, family: 4 })),
        ),
      );
      return new Promise((resolve) =>
        lookup('hooks.example', { all }, (error, found) => resolve(error?.message ?? found)),
      );
    };
    expect(await resolving(['93.184.216.34'], false)).toBe('93.184.216.34');
    expect(await resolving(['93.184.216.34'], true)).toEqual([{ address: '93.184.216.34', family: 4 }]);
    expect(await resolving(['93.184.216.34', '10.0.0.1'], false)).toMatch(/private/);
  });

  it('stop the start on an entry of push.allow that is no host', () => {
    expect(() => resolveConfig({ push: { allow: ['http://hooks.internal'] } }, {})).toThrow(
      /push.allow must be.*host:port/,
    );
  });
});

it('pauses at most a second before the first retry, then doubles up to ten minutes', () => {
  expect([1, 2, 3, 11, 5000].map((failures) => pauseAfter(failures, 1))).toEqual([1000, 2000, 4000, 600_000, 600_000]);
  expect(pauseAfter(1, 0)).toBe(500);
});

it('bounds jobs in each lane and overall, and gives a free place to the lane that has waited longest', async () => {
  const queue = new FairQueue({ overall: 3, perLane: 2 });
  const started: string[] = [];
  const [first] = ['a', 'a', 'a', 'b', 'c'].map((lane) => {
    const { open, opened } = gate();
    queue.add(lane, () => (started.push(lane), opened));
    return open;
  });
  expect(started).toEqual(['a', 'a', 'b']);
  first!();
  await new Promise(setImmediate);
  expect(started).toEqual(['a', 'a', 'b', 'c']);
});

it("leaves places for other callers, at any origin, while one caller's receivers all hang", () => {
  const queue = new DeliveryQueue();
  const started: string[] = [];
  const hang = (caller: string, origin: string) =>
    queue.add(caller, origin, () => (started.push(caller), gate().opened));
  for (let count = 0; count < 2000; count++) hang('greedy', `https://${count % 100}.example`);
  for (let count = 0; count < 100; count++) hang('greedy', 'https://shared.example');
  expect(started).toHaveLength(DELIVERY_LIMITS.perCaller);
  hang('modest', 'https://shared.example');
  expect(started.at(-1)).toBe('modest');
});
