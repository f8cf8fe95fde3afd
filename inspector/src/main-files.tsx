// The page that holds the core, and opens the user's files.

import { render } from "preact";
import { App } from "./app.tsx";
import { PRESETS } from "./lab/presets.ts";
import { useFileSource } from "./source/file-source.tsx";
import { useRoute } from "./state/route.ts";

function FilesPage() {
  return <App route={useRoute()} source={useFileSource()} presets={PRESETS} />;
}

render(<FilesPage />, document.body.appendChild(document.createElement("div")));
