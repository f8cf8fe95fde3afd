import type { AnswerTo, Contents, PageConfig, Question } from "./shapes.ts";

/** The core and the telemetry that it holds: in a worker of this page, or in `spansieve listen`. */
export interface Core {
  /** The answer's bytes. It depends on the telemetry and the question, and on nothing asked before. */
  answer(question: string): Promise<Blob>;
}

/** The telemetry on the page. */
export interface Data {
  core: Core;
  contents: Contents;
  /** Stays the same while more of the same telemetry arrives. */
  id: number;
}

export type Topic = keyof AnswerTo;
export type QuestionOn<T extends Topic> = Extract<Question, { ask: T }> & { ask: T };

export const NOTHING: Contents = { spans: 0, traces: 0, data_points: 0, log_records: 0 };

export const isEmpty = ({ spans, data_points, log_records }: Contents) =>
  spans + data_points + log_records === 0;

export async function ask<T extends Topic>(core: Core, question: QuestionOn<T>): Promise<AnswerTo[T]> {
  return JSON.parse(await (await core.answer(JSON.stringify(question))).text());
}

/** The telemetry as this config leaves it. */
export const processedFile = (core: Core, config: PageConfig) =>
  core.answer(JSON.stringify({ ask: "output", config } satisfies Question));
