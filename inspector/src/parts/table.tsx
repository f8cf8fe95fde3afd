import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import * as format from "../format.ts";

export interface Column<Row> {
  title: string;
  /** Goes before the title in a narrow window, where each figure has its own label. */
  group?: string;
  cell(row: Row): ComponentChildren;
  /** Figures are the default, and stand to the right. */
  kind?: "text" | "wide" | "figure divided";
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** How many rows show at first. */
  first?: number;
  /** A row of headings above those of the columns. */
  above?: ComponentChildren;
  isCurrent?(row: Row): boolean;
}

const MORE_ROWS = 200;

export function Table<Row>({ label, columns, rows, first = 10, above, isCurrent }: Props<Row>) {
  const [more, setMore] = useState(0);
  // The current row may lie past the first few, as when a search has found it.
  const current = isCurrent ? rows.findIndex(isCurrent) : -1;
  const shown = Math.max(first + more, current + 1);
  const hidden = rows.length - shown;
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          {above}
          <tr>
            {columns.map(({ title, kind = "figure" }, index) => (
              <th key={index} scope="col" class={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, shown).map((row, line) => (
            <tr key={line} class={isCurrent?.(row) ? "current" : undefined}>
              {columns.map(({ title, group, cell, kind = "figure" }, index) => (
                <td key={index} class={kind} data-title={group ? `${group} ${title}` : title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {hidden > 0 && (
        <button class="link" onClick={() => setMore(shown - first + MORE_ROWS)}>
          Show {format.count(Math.min(hidden, MORE_ROWS))} more
        </button>
      )}
    </div>
  );
}
