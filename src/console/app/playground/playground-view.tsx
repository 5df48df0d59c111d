import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Api } from '../api/client.js';
import { useSession } from '../api/session.js';
import type { Skill } from '../api/types.js';
import { useSkills } from '../api/use-skills.js';
import { CopyButton } from '../components/code.js';
import { Field, Filter } from '../components/field.js';
import { Form, type Values, valuesOf } from '../components/form.js';
import { Card, Page } from '../components/layout.js';
import { Badge, Empty, FeedStatus, Loaded } from '../components/states.js';
import { curlFor, userMessage } from '../curl.js';
import { link, refine, type ViewProps } from '../route.js';
import { CancelTask } from '../task/cancel-task.js';
import { Conversation, Failure, NoLog } from '../task/conversation.js';
import { Cost } from '../task/cost.js';
import { useTaskLog } from '../task/use-task-log.js';
import { OptionFields, optionsIn } from './options.js';

/** Sends over A2A 1.0 without waiting, and gives the task's id. */
async function send(api: Api, params: object): Promise<string> {
  const call = {
    jsonrpc: '2.0',
    id: 1,
    method: 'SendMessage',
    params: { ...params, configuration: { returnImmediately: true } },
  };
  const reply = await api.send<{ result: { task: { id: string } } } | { error: { message: string } }>(
    'POST',
    'a2a',
    call,
  );
  if ('error' in reply) throw new Error(reply.error.message);
  return reply.result.task.id;
}

export function PlaygroundView({ route }: ViewProps) {
  const { server } = useSession();
  const query = useSkills();
  const { skill: chosen = server.defaultSkill, task } = route.params;
  const reply = useRef<HTMLDivElement>(null);
  // On a narrow screen the reply is below the form, out of sight.
  useEffect(() => void reply.current?.scrollIntoView({ block: 'nearest' }), [task]);
  return (
    <Page title="Playground" note={`Sends real tasks, which are billed to ${server.caller}.`}>
      <Loaded query={query}>
        {({ skills }) => {
          const skill = skills.find(({ id }) => id === chosen);
          return (
            <div class="columns two top">
              <Card title="Request">
                <Filter
                  route={route}
                  label="Skill"
                  name="skill"
                  initial={chosen}
                  choices={skills.map(({ id, name }) => [id, name])}
                  hint={skill?.description}
                />
                {skill ? <Request key={skill.id} skill={skill} /> : <Empty title="This server has no such skill" />}
              </Card>
              {task ? (
                <div class="reply" ref={reply}>
                  <Reply key={task} id={task} />
                </div>
              ) : (
                <Card title="Reply">
                  <Empty title="Nothing sent yet">The answer streams in here, with its route and cost.</Empty>
                </Card>
              )}
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Request({ skill }: { skill: Skill }) {
  const { api, server } = useSession();
  const [example = ''] = skill.examples;
  const [values, setValues] = useState<Values>({ text: example });
  const paramsOf = (given: Values) => ({
    message: userMessage(given.text ?? ''),
    metadata: { ...optionsIn(given, skill), skill: skill.id },
  });
  const curl = useMemo(() => curlFor(server, paramsOf(values)), [values]);
  const box = useRef<HTMLDivElement>(null);
  const changed = () => {
    const form = box.current?.querySelector('form');
    if (form) setValues(valuesOf(form));
  };
  return (
    <div class="stack" ref={box} onInput={changed}>
      <Form
        submit="Send"
        onSubmit={async (given) => refine({ task: await send(api, paramsOf(given)) })}
        buttons={<CopyButton label="Copy as curl" text={() => curlFor(server, paramsOf(values))} />}
      >
        <Field label="Message" name="text" rows={4} initial={example} required />
        <OptionFields skill={skill} />
      </Form>
      <details>
        <summary>Show as curl</summary>
        <div class="code">
          <pre>{curl}</pre>
        </div>
      </details>
    </div>
  );
}

function Reply({ id }: { id: string }) {
  const { api } = useSession();
  const { log, feed } = useTaskLog(id);
  if (!log)
    return (
      <Card title="Reply">
        <NoLog feed={feed} />
      </Card>
    );
  return (
    <Card
      title="Reply"
      actions={
        <>
          {log.open && <FeedStatus feed={feed} />}
          <Badge state={log.state} />
        </>
      }
    >
      <Conversation log={log} />
      <Failure log={log} />
      {log.waiting && (
        <Form
          key={log.statuses.length}
          submit="Answer"
          onSubmit={({ answer = '' }) => send(api, { message: userMessage(answer, id) })}
        >
          <Field label="Your answer" name="answer" required />
        </Form>
      )}
      {log.result.cost_envelope && (
        <>
          <small>{log.result.routing_explanation}</small>
          <Cost log={log} />
        </>
      )}
      <div class="spread">
        <a href={link(`tasks/${id}`)}>Open the task</a>
        {log.open && <CancelTask id={id} />}
      </div>
    </Card>
  );
}
