export interface Stretch {
  from: number;
  length: number;
  color: string;
}

/** Stretches on a track that runs from 0 to `whole`. The figures must also stand beside it, as text. */
export function Bar({ whole, stretches }: { whole: number; stretches: Stretch[] }) {
  const share = (part: number) => `${whole > 0 ? (100 * part) / whole : 0}%`;
  return (
    <span class="bar" aria-hidden="true">
      {stretches.map(({ from, length, color }, index) => (
        <i key={index} style={{ left: share(from), width: share(length), background: color }} />
      ))}
    </span>
  );
}

export function Meter({
  part,
  whole,
  color = "var(--kept)",
}: {
  part: number;
  whole: number;
  color?: string;
}) {
  return (
    <span class="meter">
      <Bar whole={whole} stretches={part > 0 ? [{ from: 0, length: part, color }] : []} />
    </span>
  );
}

/** Lengths laid end to end, leaving out those that are not known. */
export function endToEnd(start: number, parts: [length: number | null, color: string][]): Stretch[] {
  let end = start;
  return parts.flatMap(([length, color]) =>
    length ? [{ from: (end += length) - length, length, color }] : [],
  );
}

const DEEPEST_INDENT = 12;

export const indent = (depth: number) => ({ paddingLeft: `${Math.min(depth, DEEPEST_INDENT) * 14}px` });
