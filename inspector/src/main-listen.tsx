// The page that `spansieve listen --ui` serves. It holds no core, and asks that of the command.

import { render } from "preact";
import { App } from "./app.tsx";
import { PRESETS } from "./lab/presets.ts";
import { useListenSource } from "./source/listen-source.tsx";
import { type Snapshot, takeSnapshot } from "./source/listener.ts";
import { useRoute } from "./state/route.ts";

function ListenPage({ first }: { first: Snapshot }) {
  const route = useRoute();
  const { config } = first.arrived;
  const presets = config ? [{ label: "The config of -c", text: config }, ...PRESETS] : PRESETS;
  return <App route={route} source={useListenSource(first, route.view)} presets={presets} />;
}

const place = document.body.appendChild(document.createElement("div"));
takeSnapshot().then(
  (first) => render(<ListenPage first={first} />, place),
  (error) => place.append(`spansieve listen did not answer: ${String(error)}`),
);
