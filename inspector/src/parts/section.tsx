import type { ComponentChildren } from "preact";

interface Props {
  id?: string;
  title: string;
  note?: ComponentChildren;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ id, title, note, controls, children }: Props) {
  return (
    <section class="card" id={id} aria-label={title} tabindex={-1}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p>{note}</p>}
        </div>
        {controls}
      </header>
      {children}
    </section>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <p class="empty">{children}</p>;
}

export function Stat({
  label,
  value,
  children,
}: {
  label: string;
  value: string;
  children?: ComponentChildren;
}) {
  return (
    <figure class="stat" aria-label={label}>
      <figcaption>{label}</figcaption>
      <strong>{value}</strong>
      <span>{children}</span>
    </figure>
  );
}
