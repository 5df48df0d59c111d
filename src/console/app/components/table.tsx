import type { ComponentChildren } from 'preact';
import { count } from '../format.js';
import { refine } from '../route.js';

export const PAGE_SIZE = 50;

interface Column<Row> {
  name: string;
  cell: (row: Row) => ComponentChildren;
  /** A `number` is set to the right. On a narrow screen a `wide` column takes a whole line, and a `state` no label. */
  kind?: 'number' | 'wide' | 'state' | 'controls';
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string | number;
}

export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>) {
  return (
    <table aria-label={label}>
      <thead>
        <tr>
          {columns.map(({ name, kind }) => (
            <th key={name} scope="col" class={kind}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(({ name, kind, cell }) => (
              <td key={name} class={kind} data-name={name}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Moves through a list by a parameter of the view's address. */
export function Pager({
  page: { total, limit, offset },
  param = 'offset',
}: {
  page: { total: number; limit: number; offset: number };
  param?: string;
}) {
  if (offset === 0 && total <= limit) return null;
  const lastPage = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const go = (to: number) => () => refine({ [param]: to > 0 ? to : undefined });
  return (
    <div class="pager spread">
      <span class="muted">
        {offset < total ? `${count(offset + 1)}–${count(Math.min(total, offset + limit))}` : 'None'} of {count(total)}
      </span>
      <span class="actions">
        <button type="button" disabled={offset === 0} onClick={go(Math.min(lastPage, offset - limit))}>
          Previous
        </button>
        <button type="button" disabled={offset + limit >= total} onClick={go(offset + limit)}>
          Next
        </button>
      </span>
    </div>
  );
}
