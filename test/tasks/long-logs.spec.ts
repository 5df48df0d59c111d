import { expect, it } from '@jest/globals';
import { taskRecord } from '../../src/rpc/dialects/omniroute/results.js';
import { newsAfter } from '../../src/tasks/store/task-news.js';
import { foldTask, metadataOf } from '../../src/tasks/task.js';
import { times } from './helpers.js';

const record: any = { id: 'task', createdAt: 0, expiresAt: 0 };
const status = (number: number, more = {}): any => ({ type: 'status', number, at: 0, state: 'working', ...more });

it('merges many keys with many later reports, the latest winning, whatever a key is called', () => {
  const wide = Object.fromEntries(times(20_000, (index) => [`key${index}`, index]));
  const reports = times(20_000, (step) => status(step + 3, { metadata: { step } }));
  const odd = status(2, { metadata: JSON.parse('{"__proto__":{"hidden":true}}') });
  const merged = metadataOf([status(1, { metadata: wide }), odd, ...reports]);
  expect(Object.keys(merged)).toEqual([...Object.keys(wide), '__proto__', 'step']);
  expect([merged.step, merged.hidden, wide.step]).toEqual([19_999, undefined, undefined]);
});

it("an OmniRoute record does not look at every status for each of the caller's messages", () => {
  let looks = 0;
  const messages = times(500, (index) => ({ messageId: `${index}`, role: 'user', parts: [] }));
  const reports = times(500, (index) =>
    Object.defineProperty(status(index + 2), 'message', { get: () => void looks++ }),
  );
  const shown: any = taskRecord(foldTask(record, [status(1, { input: { messages } }), ...reports]));
  expect(shown.input.messages).toHaveLength(500);
  expect(looks).toBeLessThan(5000);
});

it('news that overlaps what a node has counts only the size of the rest', () => {
  const events = [status(1), status(2), status(3)];
  const each = JSON.stringify(events[0]).length;
  expect(newsAfter({ record, events, revision: 3, size: 3 * each }, 2)).toMatchObject({
    events: [events[2]],
    size: each,
  });
});
