import type { IncomingHttpHeaders } from 'node:http';
import { TaskState, type Artifact, type Task, type TaskStatus } from '@a2a-js/sdk';
import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import {
  AgentEvent,
  STATE_HEADERS_KEY,
  type AgentExecutor,
  type ExecutionEventBus,
  type RequestContext,
} from '@a2a-js/sdk/server';
import type { Upstream } from './upstream.js';

/**
 * Publishes the events that Signalbox stores: submitted, working, the artifact, completed. The SDK loads and saves
 * the task for each, so a `lean` executor is faster: it skips submitted, and on a blocking send publishes the answer
 * and the final state as one task.
 */
export class RelayingExecutor implements AgentExecutor {
  constructor(
    private readonly upstream: Upstream,
    private readonly lean: boolean,
  ) {}

  async execute(request: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const { taskId, contextId } = request;
    const prompt = request.userMessage.parts[0]?.content?.value as string;
    const publishStatus = (state: TaskState) => {
      bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: statusOf(state), metadata: undefined }));
    };
    const publishText = (text: string, append = false) => {
      const artifact = artifactOf(text);
      bus.publish(
        AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk: false, metadata: undefined }),
      );
    };

    if (this.lean) {
      bus.publish(AgentEvent.task(taskOf(request, TaskState.TASK_STATE_WORKING, [])));
    } else {
      bus.publish(AgentEvent.task(taskOf(request, TaskState.TASK_STATE_SUBMITTED, [])));
      publishStatus(TaskState.TASK_STATE_WORKING);
    }

    if (isStreamed(request)) {
      await this.upstream.stream(prompt, publishText);
    } else if (this.lean) {
      const artifact = artifactOf(await this.upstream.answer(prompt));
      return bus.publish(AgentEvent.task(taskOf(request, TaskState.TASK_STATE_COMPLETED, [artifact])));
    } else {
      publishText(await this.upstream.answer(prompt));
    }
    publishStatus(TaskState.TASK_STATE_COMPLETED);
  }

  cancelTask(): Promise<void> {
    return Promise.reject(new UnsupportedOperationError('This agent does not cancel tasks.'));
  }
}

/** An executor is not told which method was called, but it can see the headers. */
function isStreamed({ context }: RequestContext): boolean {
  return (context.state.get(STATE_HEADERS_KEY) as IncomingHttpHeaders).accept === 'text/event-stream';
}

function taskOf({ taskId, contextId }: RequestContext, state: TaskState, artifacts: Artifact[]): Task {
  return { id: taskId, contextId, status: statusOf(state), artifacts, history: [], metadata: undefined };
}

function statusOf(state: TaskState): TaskStatus {
  return { state, message: undefined, timestamp: new Date().toISOString() };
}

/** A part's empty fields are left out: the SDK would copy them for every later chunk. */
function artifactOf(text: string): Artifact {
  const parts = [{ content: { $case: 'text', value: text } }];
  return { artifactId: 'answer', name: '', description: '', extensions: [], parts } as unknown as Artifact;
}
