import type { ComponentChildren } from "preact";
import type { Data } from "../core.ts";
import type { OnFiles } from "../parts/files.tsx";

/** Where the telemetry comes from: the user's files, or `spansieve listen`. */
export interface Source {
  data: Data;
  openTelemetry: OnFiles;
  /** The label of the button that opens files. */
  openLabel: string;
  /** Stands above every view: what is open, and the source's messages. `open` takes configs aside. */
  bar(open: (files: File[], onTelemetry: OnFiles) => void): ComponentChildren;
  /** Stands in for the views while there is no telemetry. */
  welcome(onFiles: OnFiles): ComponentChildren;
}
