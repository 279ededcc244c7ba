// What the server sends, and what the modules hand each other. It is for the type checker alone.

/**
 * @typedef {[start: number, end: number, label: string]} Span In code points, as Python counts.
 *   In a label from the server, one whose own label is null covers words that nobody has judged.
 * @typedef {string | string[] | Span[]} Label
 * @typedef {"search" | "review" | null} Via Where an item was met, if it was not handed out.
 *
 * @typedef {object} Item
 * @property {string} id
 * @property {string} text
 * @property {string} [topic]
 * @property {[number, number][]} [words] Of a sentence to tag.
 * @property {number} [start] With `end`, the part of the sentence to judge. Else it is all of it.
 * @property {number} [end]
 * @property {Label} [suggestion]
 * @property {string[]} [likeliest]
 *
 * @typedef {Item & {label: Label | null, via: Via, by?: string, time?: string}} Answered
 *   A label of null is a skip.
 *
 * @typedef {{name: string, title: string, description: string, count: number}} Category
 *
 * @typedef {object} State
 * @property {{name: string, rights: "owner" | "reviewer" | "annotator"}} me
 * @property {string} counts_as The name under which this person's answers count.
 * @property {string} project
 * @property {"classification" | "multilabel" | "tagging"} task
 * @property {boolean} has_outside Whether a word may be in no span.
 * @property {Category[]} labels
 * @property {boolean} can_undo_relabelling
 * @property {boolean} suggestions
 * @property {number} overlap
 * @property {number} labelled
 * @property {number} pool
 * @property {number} spent
 * @property {number | null} total
 * @property {string} unit
 * @property {{name: string, answers: number}[]} people
 * @property {number} to_review
 * @property {string | null} estimate
 * @property {Goal | null} goal Only with goal=dataset.
 * @property {{stage: string, message?: string, done?: number, total?: number}} activity
 * @property {Questions} [questions] Only these and `me`, while there is no project yet.
 *
 * @typedef {object} Goal
 * @property {boolean} met
 * @property {"learning" | "checking" | "finishing" | "met" | "out of reach"} stage
 * @property {number | null} left About how many more texts people must label.
 * @property {number} error
 * @property {string} promise
 *
 * @typedef {object} Questions
 * @property {string} goal
 * @property {string} file
 * @property {number} rows
 * @property {{name: string, examples: string[], values: string[]}[]} columns
 * @property {State["task"] | null} task
 * @property {string | null} text_column
 * @property {string | null} label_column
 * @property {string} [problem]
 *
 * @typedef {object} Part Of the page.
 * @property {HTMLElement} element
 * @property {(event: KeyboardEvent) => boolean} [onKey] Gives whether it has used the key.
 * @property {() => void} [update] Called when the server's state has come anew.
 * @property {() => void} [enter] Called once it is on the page.
 */

export {};
