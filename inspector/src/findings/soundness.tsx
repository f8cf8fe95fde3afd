import * as format from "../format.ts";
import { Notices } from "../parts/notice.tsx";
import { Empty, Section } from "../parts/section.tsx";
import { Table } from "../parts/table.tsx";
import type { Answers } from "../shapes.ts";

const LISTS = [
  { key: "dialects", title: "Dialects found", unit: "Spans", none: "No span is in a GenAI dialect." },
  { key: "keys_changed", title: "Keys changed", unit: "Times", none: "No key needed converting." },
  {
    key: "content",
    title: "Content found",
    unit: "Times",
    none: "None in what could be checked.",
  },
  { key: "unnamed_services", title: "Unnamed services", unit: "Spans", none: "Every service has a name." },
  { key: "missing_parents", title: "Parent missing", unit: "Spans", none: "Every span's parent is here." },
] as const;

export function SoundnessSection({ findings: { input, soundness, warnings } }: { findings: Answers }) {
  return (
    <Section id="soundness" title="Is the telemetry sound?">
      <Notices warnings={warnings} />
      {soundness.unchecked_errors > 0 && (
        <Empty>
          Not checked: {format.counted(soundness.unchecked_errors, "error message")}, which can quote a
          prompt.
        </Empty>
      )}
      {soundness.unchecked_items > 0 && (
        <Empty>
          Checked only for credentials and conversations:{" "}
          {format.counted(soundness.unchecked_items, "record")} with free text and no sign of a model.
        </Empty>
      )}
      <div class="flow">
        {LISTS.map(({ key, title, unit, none }) => (
          <div key={key}>
            {soundness[key].length === 0 ? (
              <>
                <h3>{title}</h3>
                <Empty>
                  {input.spans + input.log_records > 0 ? none : "Not checked: there are no spans or logs."}
                </Empty>
              </>
            ) : (
              <Table
                label={title}
                rows={soundness[key]}
                first={5}
                columns={[
                  { title, kind: "text", cell: (row) => <code>{row.name}</code> },
                  { title: unit, cell: (row) => format.count(row.count) },
                ]}
              />
            )}
          </div>
        ))}
      </div>
    </Section>
  );
}
