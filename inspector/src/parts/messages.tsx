import { type ComponentChildren, createPortal } from "preact";
import { Icon } from "./icon.tsx";

/** It is fixed to the window, so a message is in sight wherever the page is scrolled to. */
const tray = document.body.appendChild(Object.assign(document.createElement("aside"), { className: "tray" }));

export function InTray({ children }: { children: ComponentChildren }) {
  return createPortal(children, tray);
}

interface Props {
  tone: "warning" | "danger" | "banner";
  title: string;
  children?: ComponentChildren;
  onDismiss(): void;
}

/** Something that the user must not miss. */
export function Message({ tone, title, children, onDismiss }: Props) {
  return (
    <InTray>
      <div class={`notice ${tone}`} role="alert">
        <Icon name="alert" />
        <div>
          <strong>{title}</strong>
          {children}
        </div>
        <button class="quiet" aria-label="Dismiss" onClick={onDismiss}>
          <Icon name="close" />
        </button>
      </div>
    </InTray>
  );
}
