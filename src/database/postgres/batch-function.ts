import { boundSteps, CONFLICT_IN, type Write, type WriteDefinition, type WriteStep } from '../write.js';
import { CHANNEL, lockKeys, NOW, storableText } from './driver.js';

/** A notification holds under 8,000 bytes, and a signal under 40. */
const SIGNALS_A_NOTIFICATION = 190;

/** It counts as a lost connection, whose recovery finds that the node was expelled. */
const REFUSE_EXPELLED = "RAISE EXCEPTION 'this node has been expelled' USING ERRCODE = 'operator_intervention'";

/**
 * A function that commits a batch, so that a batch is one statement here too. It returns the operations that met a
 * conflict before they had changed anything, and raises for any other conflict.
 *
 * The batches of all nodes take turns. So a condition sees every earlier write, and batches that add to the same
 * totals in different orders cannot deadlock.
 */
export function batchFunction(definitions: Iterable<WriteDefinition>): string {
  return `CREATE OR REPLACE FUNCTION pg_temp.commit_batch(_node bigint, _lease bigint, _number bigint, _batch jsonb)
    RETURNS integer[] LANGUAGE plpgsql AS $batch$
    DECLARE _writes jsonb; _w jsonb; _operation integer := -1; _begun boolean; _conflicts integer[] := '{}';
      _now bigint; _heard boolean; _signals text[] := '{}';
    BEGIN
      PERFORM pg_advisory_xact_lock(${lockKeys("'writes'")});
      IF NOT EXISTS (SELECT FROM nodes WHERE id = _node) THEN ${REFUSE_EXPELLED}; END IF;
      _heard := EXISTS (SELECT FROM nodes WHERE id <> _node);
      _now := ${NOW};
      <<operations>> FOR _writes IN SELECT jsonb_array_elements(_batch) LOOP
        _operation := _operation + 1;
        _begun := false;
        FOR _index IN 0 .. jsonb_array_length(_writes) - 1 LOOP
          _w := _writes -> _index;
          CASE _w ->> 0 ${[...definitions].map(branchFor).join('\n')} END CASE;
        END LOOP;
      END LOOP;
      FOR _first IN 1 .. cardinality(_signals) BY ${SIGNALS_A_NOTIFICATION} LOOP
        PERFORM pg_notify(${CHANNEL},
          _node || ' ' || array_to_string(_signals[_first : _first + ${SIGNALS_A_NOTIFICATION - 1}], ' '));
      END LOOP;
      UPDATE nodes SET lease_until = ${NOW} + _lease, last_batch = _number, last_conflicts = array_to_json(_conflicts)
        WHERE id = _node;
      RETURN _conflicts;
    END $batch$`;
}

const CONFLICT = `IF _begun THEN RAISE EXCEPTION '${CONFLICT_IN}%', _operation; END IF;
  _conflicts := _conflicts || _operation;
  CONTINUE operations;`;

function branchFor(definition: WriteDefinition): string {
  const steps = boundSteps(
    definition,
    { body: '(_w ->> 1)', node: '_node', now: '_now' },
    (place, type) => `(_w ->> ${place + 2})${type === 'integer' ? '::bigint' : ''}`,
  );
  return `WHEN '${definition.name}' THEN ${steps.map(statementFor).join(' ')}`;
}

function statementFor({ sql, mustChange, onlyIf, signal }: WriteStep): string {
  if (onlyIf) return `IF NOT (${onlyIf}) THEN ${CONFLICT} END IF;`;
  if (signal) return `IF _heard THEN _signals := array_append(_signals, (${signal})::text); END IF;`;
  return `${sql ?? 'NULL'}; ${mustChange ? `IF NOT FOUND THEN ${CONFLICT} END IF;` : ''} _begun := true;`;
}

/** JSON values travel as strings, because `jsonb` would refuse NUL and reorder their keys. */
export function encodeBatch(operations: readonly (readonly Write[])[]): string {
  return JSON.stringify(operations.map((writes) => writes.map(argumentsOf)));
}

function argumentsOf({ definition: { name, parameters }, values, body }: Write): unknown[] {
  const storable = values.map((value, place) =>
    typeof value === 'string' && parameters[place]?.[1] === 'text' ? storableText(value) : value,
  );
  return [name, body, ...storable];
}
