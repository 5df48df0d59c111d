import { boundSteps, CONFLICT_IN, type Write, type WriteDefinition } from '../write.js';
import { storableText } from './driver.js';

/**
 * A function that commits a batch, so that a batch is one statement here too. It returns the operations that met a
 * conflict before they had changed anything, and raises for any other conflict.
 */
export function batchFunction(definitions: Iterable<WriteDefinition>): string {
  return `CREATE OR REPLACE FUNCTION pg_temp.commit_batch(_number bigint, _batch jsonb)
    RETURNS integer[] LANGUAGE plpgsql AS $batch$
    DECLARE _writes jsonb; _w jsonb; _operation integer := -1; _begun boolean; _conflicts integer[] := '{}';
    BEGIN
      <<operations>> FOR _writes IN SELECT jsonb_array_elements(_batch) LOOP
        _operation := _operation + 1;
        _begun := false;
        FOR _index IN 0 .. jsonb_array_length(_writes) - 1 LOOP
          _w := _writes -> _index;
          CASE _w ->> 0 ${[...definitions].map(branchFor).join('\n')} END CASE;
        END LOOP;
      END LOOP;
      UPDATE nodes SET last_batch = _number, last_conflicts = array_to_json(_conflicts);
      RETURN _conflicts;
    END $batch$`;
}

const ON_CONFLICT = `IF NOT FOUND THEN
  IF _begun THEN RAISE EXCEPTION '${CONFLICT_IN}%', _operation; END IF;
  _conflicts := _conflicts || _operation;
  CONTINUE operations;
END IF;`;

function branchFor(definition: WriteDefinition): string {
  const steps = boundSteps(
    definition,
    '(_w ->> 1)',
    (place, type) => `(_w ->> ${place + 2})${type === 'integer' ? '::bigint' : ''}`,
  );
  const body = steps.map(({ sql, mustChange }) => `${sql}; ${mustChange ? ON_CONFLICT : ''} _begun := true;`);
  return `WHEN '${definition.name}' THEN ${body.join(' ')}`;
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
