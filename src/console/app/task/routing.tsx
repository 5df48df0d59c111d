import type { Attempt, Decision } from '../api/types.js';
import { Card } from '../components/layout.js';
import { Bar } from '../components/meter.js';
import type { Tone } from '../components/states.js';
import { count, counted, duration, usd, words } from '../format.js';

const OUTCOMES: Partial<Record<string, [string, Tone]>> = {
  stop: ['Answered', 'good'],
  length: ['Hit the token limit', 'warn'],
  content_filter: ['Filtered', 'warn'],
  cancelled: ['Cancelled', 'quiet'],
};

/** A waterfall: each attempt's bar lies where it ran, between the first one's start and the last one's end. */
export function Attempts({ attempts }: { attempts: Attempt[] }) {
  if (attempts.length === 0) return null;
  const start = Math.min(...attempts.map(({ timestamp }) => Date.parse(timestamp)));
  const span = Math.max(1, ...attempts.map(({ timestamp, latencyMs }) => Date.parse(timestamp) + latencyMs - start));
  return (
    <div class="stack">
      {attempts.map((attempt, index) => {
        const { provider, model, outcome, status, error, latencyMs, inputTokens, outputTokens, cost } = attempt;
        const [name, tone] = OUTCOMES[outcome] ?? [words(outcome), 'bad'];
        return (
          <div key={index} class="gauge attempt">
            <div class="spread">
              <strong>
                {provider}/{model}
              </strong>
              <span class={`badge ${tone}`}>
                {name}
                {status && ` · ${status}`}
              </span>
            </div>
            <Bar
              from={(Date.parse(attempt.timestamp) - start) / span}
              share={Math.max(0.001, latencyMs / span)}
              tone={tone}
            />
            <small>
              {duration(latencyMs)} · {count(inputTokens)} tokens in, {count(outputTokens)} out · {usd(cost)}
              {error && ` · ${error}`}
            </small>
          </div>
        );
      })}
      <div class="spread scale">
        <small>0</small>
        <small>{duration(span)}</small>
      </div>
    </div>
  );
}

export function Candidates({ decision }: { decision: Decision }) {
  const { strategy, comboId, candidates, candidateCount, skipped, skippedCount } = decision;
  const which =
    candidates.length < candidateCount
      ? `the best ${candidates.length} of ${count(candidateCount)}`
      : counted(candidateCount, 'candidate');
  return (
    <Card
      title="Routing factors"
      note={`Combo ${comboId}, strategy ${strategy}, ${which}.${candidateCount > 0 ? ' A score is the sum of each factor times its weight.' : ''}`}
    >
      <div class="candidates">
        {candidates.map(({ target, score, factors }) => (
          <div key={target} class="candidate">
            <div class="spread">
              <strong>{target}</strong>
              <strong>{score.toFixed(3)}</strong>
            </div>
            {factors.map(({ name, value, weight }) => (
              <div key={name} class="factor">
                <small>{words(name)}</small>
                <Bar share={value} />
                <small>
                  {value.toFixed(2)} × {weight.toFixed(2)}
                </small>
              </div>
            ))}
          </div>
        ))}
      </div>
      {skipped.map(({ target, reason }, index) => (
        <div key={index} class="spread">
          <span>{target}</span>
          <span class="badge quiet">Skipped: {words(reason).toLowerCase()}</span>
        </div>
      ))}
      {skippedCount > skipped.length && <small>{count(skippedCount - skipped.length)} more were skipped.</small>}
    </Card>
  );
}
