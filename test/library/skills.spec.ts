import { describe, expect, it } from '@jest/globals';
import { Injectable } from '@nestjs/common';
import { complete, Skill } from '../../src/index.js';
import { SkillTester } from '../../src/testing/index.js';
import { cleanUp } from '../support/signalbox.js';

describe('SkillTester', () => {
  @Injectable()
  class Timetable {
    next(station: string): string {
      throw new Error(`No timetable for ${station}`);
    }
  }

  @Skill({ id: 'departures', name: 'Departures', description: 'Gives the next train' })
  class DeparturesSkill {
    constructor(private readonly timetable: Timetable) {}

    run({ text }, task) {
      task.emitText('Looking');
      task.emitData({ at: this.timetable.next(text) });
      return complete();
    }
  }

  async function start(provider) {
    const tester = await SkillTester.start(DeparturesSkill, { providers: [provider] });
    cleanUp(() => tester.close());
    return tester;
  }

  it('injects a stand-in, and shows each chunk', async () => {
    const tester = await start({ provide: Timetable, useValue: { next: () => '12:00' } });
    expect(await tester.run('York')).toMatchObject({
      state: 'completed',
      chunks: [{ text: 'Looking' }, { data: { at: '12:00' } }],
    });
  });

  it('shows a throw as a failed turn that keeps its output', async () => {
    const turn = await (await start(Timetable)).run('York');
    expect(turn).toMatchObject({
      state: 'failed',
      text: 'Looking',
      message: expect.stringContaining('No timetable for York'),
    });
  });

  it('names a dependency that is missing', async () => {
    await expect(SkillTester.start(DeparturesSkill)).rejects.toThrow('Timetable');
  });
});
