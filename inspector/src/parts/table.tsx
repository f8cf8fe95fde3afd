import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import * as format from "../format.ts";

export interface Column<Row> {
  title: string;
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
  const hidden = rows.length - first - more;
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
          {rows.slice(0, first + more).map((row, line) => (
            <tr key={line} class={isCurrent?.(row) ? "current" : undefined}>
              {columns.map(({ cell, kind = "figure" }, index) => (
                <td key={index} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {hidden > 0 && (
        <button class="link" onClick={() => setMore(more + MORE_ROWS)}>
          Show {format.count(Math.min(hidden, MORE_ROWS))} more
        </button>
      )}
    </div>
  );
}
