/** The API's answers, as far as the dashboard reads them; docs/api.md has them whole. Nothing loads this file. */

/** @typedef {Record<string, number>} Resources */
/** @typedef {{user: string, role: "admin" | "user" | "reader"}} Caller */
/** @typedef {{at: string, pending: number, running: number}} Sample */
/** @typedef {{interval: number, samples: Sample[]}} Trend */
/** @typedef {{reason: string | null, message: string, estimated_start: string | null}} Why */
/** @typedef {{node: string, job: string, kind: string, resources: Resources, expires_at: string | null}} Reservation */
/** @typedef {{label: string, in?: string[], not_in?: string[], limit?: number}} Constraint */

/**
 * @template Item
 * @typedef {{items: Item[], next: string | null}} Page
 */

/**
 * @typedef {object} Cluster
 * @property {string} id
 * @property {string} version
 * @property {Record<string, number>} nodes
 * @property {number} resting_nodes
 * @property {Resources} capacity
 * @property {Resources} used
 * @property {{pending: number, running: number}} tasks
 */

/**
 * @typedef {object} Queue
 * @property {string} path
 * @property {number} weight
 * @property {string} policy
 * @property {{min: Resources | null, max: Resources | null, closed: boolean}} effective
 * @property {Resources} used
 * @property {Resources} fair_share
 * @property {Resources} demand
 * @property {{pending: number, running: number}} tasks
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} name
 * @property {string} state
 * @property {string | null} reason
 * @property {Record<string, number>} tasks
 * @property {number} count
 * @property {string} user
 * @property {string} queue
 * @property {string} kind
 * @property {string} tier
 * @property {number} priority
 * @property {boolean} gang
 * @property {boolean} held
 * @property {number} retries
 * @property {number | null} max_parallel
 * @property {number | null} time_limit
 * @property {string | string[]} [command] A script is only for its user and admins.
 * @property {Resources} resources
 * @property {Constraint[]} constraints
 * @property {Record<string, string>} labels
 * @property {{job: string, on: string}[]} after
 * @property {string | null} rerun_of
 * @property {string | null} output
 * @property {string} submitted_at
 * @property {string | null} finished_at
 */

/** @typedef {{reason: string | null, exit_code: number | null, signal: number | null}} Outcome */

/**
 * @typedef {object} Placement
 * @property {string} id
 * @property {number} number
 * @property {string} node
 * @property {number[]} gpus
 * @property {string} assigned_at
 * @property {string | null} started_at
 * @property {string | null} finished_at
 * @property {number | null} peak_memory
 * @property {string | null} message
 */

/** @typedef {Placement & Outcome} Attempt */
/** @typedef {Outcome & {id: string, job: string, index: number, state: string, node: string | null, attempts: Attempt[]}} Task */
/** @typedef {Task & Pick<Job, "name" | "user" | "queue" | "resources">} PlacedTask */

/**
 * @typedef {object} BriefNode
 * @property {string} name
 * @property {string} state
 * @property {Resources} resources
 * @property {Resources} capacity Without the disabled GPUs.
 * @property {Resources} used
 * @property {number} tasks
 * @property {string | null} resting_until
 */

/**
 * @typedef {object} NodeDetails
 * @property {string | null} address
 * @property {Record<string, string | string[]>} labels
 * @property {number[]} disabled_gpus
 * @property {string | null} note
 * @property {string | null} drain_deadline_at
 * @property {string[]} only_users
 * @property {string | null} version
 * @property {string | null} last_heartbeat_at
 */

/** @typedef {BriefNode & NodeDetails} ClusterNode */

/**
 * What a file in views/ makes. Its element stays for as long as the path does, while the query may change.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(signal: AbortSignal) => Promise<void>} refresh Fetches what the address names, and shows it.
 * @property {() => void} [close]
 */

export {};
