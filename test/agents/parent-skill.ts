import { complete, Skill, type SkillContext } from '../../src/index.js';

/** Runs the `children` in its metadata side by side. With `inherit` they get that metadata, and with `answer` a reply. */
@Skill({ id: 'parent', name: 'Parent', description: 'Runs child tasks' })
export class Parent {
  async run({ text, metadata }: any, task: SkillContext) {
    const run = async ({ skill, options }) => {
      let child = await task.runChild({
        skill,
        input: text,
        options: { ...(metadata.inherit && metadata), ...options },
      });
      if (metadata.answer) child = await child.answer(metadata.answer);
      return `${child.state}: ${child.text || child.message}`;
    };
    task.emitText((await Promise.all(metadata.children.map(run))).join('\n'));
    return complete();
  }
}
