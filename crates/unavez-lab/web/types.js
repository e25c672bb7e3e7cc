/** The shapes of what the lab sends and takes. */

/**
 * @template T
 * @typedef {{ en: T, es: T }} Bilingual
 */

/**
 * How a question is followed. `signal` drops it; `enough` ends a search, which still answers.
 * @typedef {{ signal?: AbortSignal, enough?: AbortSignal, report?: (progress: Progress) => void }} Watch
 * @typedef {(name: string, body: unknown, watch?: Watch) => Promise<any>} Send
 */

/**
 * @typedef {{ number: number, text: string, change?: "added" | "removed" }} CodeLine
 * @typedef {{ id: string, record: string, breaks: boolean, title: string, task: string, story: string?, hint: string?, lesson: string?,
 *   code: CodeLine[], repair: CodeLine[]? }} Lesson
 * @typedef {{ from: "file" | "lesson" | "fix" | "example" | "link", name: string, id?: string,
 *   changes?: object }} Origin
 * @typedef {{ text: string, version: string, changes: object }} Text
 * @typedef {{ lessons: Bilingual<Lesson[]>, origins: Origin[] }} Contents
 * @typedef {{ challenge: string } | { draft: { origin: Origin, text: string } }} Subject
 * @typedef {{ message: string, help: string?, file: string?, line: number?, code: string?,
 *   diagram: Bilingual<string>? }} Mistake
 * @typedef {{ kind: "mistake" | "invalid" | "unknown" | "outdated" | "other-file" | "failed" | "too-large"
 *   | "damaged-link" | "no-lesson", detail?: string | Mistake }} Refused
 */

/**
 * @typedef {"normal" | "changed" | "lost"} Scenario
 * @typedef {"send" | "retry" | "verify"} Press
 * @typedef {"done" | "reused" | "rejected" | "silence" | "held" | "found" | "not-found" | "too-early"} Reply
 * @typedef {{ attempts: number, actions: number, verifications: number }} Counters
 * @typedef {Counters & { press: Press, units: string?, reply: Reply }} Entry
 * @typedef {Counters & { log: Entry[], prepared: string[], confirmation: boolean, presses_left: number,
 *   diagram: string? }} Bench
 */

/**
 * @typedef {{ name: string, value: string }} Field
 * @typedef {{ service: string, method: string, arguments: string[] }} Call
 * @typedef {{ attempt: { name: string, role: string, request?: string, process?: number }, site: { file: number, line: number },
 *   call: Call?, blocked: boolean, locals: Field[] }} Suspended
 * @typedef {{ request: string, answers: string[], given_up: boolean, actions: string[],
 *   escalated: boolean }} Standing
 * @typedef {{ services: [string, Field[]][], requests: Standing[], attempts: Suspended[], in_flight: Call[],
 *   settled: boolean }} Snapshot
 * @typedef {{ title: string, meaning: string? }} Fault
 * @typedef {{ position: number, text: string, starts: boolean, handler: string?, process: number?,
 *   picks: string[], faults: Fault[] }} Move
 * @typedef {({ kind: "attempt", name: string } | { kind: "sender" | "background" | "world" })
 *   & { moves: Move[] }} Mover
 * @typedef {{ number: number, time?: string, actor: string, text: string, result: string?,
 *   marks: { kind: string, text: string }[] }} Line
 * @typedef {{ property: string, cause: string?, title: string, harm: string, why: string, remedy: string?,
 *   what_if: { sentence: string, how: string }?, lines: Line[], accounts: { request: string, harmed: boolean }[] }} Story
 * @typedef {{ place: { file: string?, line: number }, kind: string, text: string }} Note
 * @typedef {{ story: Story, notes: Note[] }} Advised
 * @typedef {{ attempts?: Suspended[], notes?: Note[], wrong?: number | null }} Marks
 * @typedef {{ property: string, of: string?, at: number }} Focus
 * @typedef {{ path: number[], focus: Focus? }} Position
 * @typedef {{ movers: Mover[], left_out: number, lines: Line[], diagram: string?, state: Snapshot,
 *   faults: number, faults_left: number, story: Story?, notes: Note[], won: boolean, stamp: string }} Scene
 */

/**
 * @typedef {{ verdict: "holds" | "violated" | "inconclusive", headline: string, meaning: string[],
 *   scope: string[] }} Summary
 * @typedef {{ story: Story, needs: string, alternatives: string?, notes: Note[],
 *   position: Position? }} Finding
 * @typedef {{ summary: Summary, findings: Finding[] }} Checked
 * @typedef {{ terms: Bilingual<string[]>, redefined: string[], asserts: string[] }} Weakened
 * @typedef {Partial<Bilingual<Checked>> & { stamp?: string, weakened?: Weakened }} CheckAnswer
 * @typedef {{ files: Record<string, string>, command: string, unsaved: boolean }} Export
 * @typedef {{ states: number, seconds: number }} Progress
 * @typedef {{ kind: "way", undo: number, then: number[] }
 *   | { kind: "no-way", summary: Bilingual<Summary> }} Hint
 */

export {};
