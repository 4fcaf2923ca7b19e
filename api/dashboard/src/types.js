/** The API's answers, as far as the dashboard reads them; docs/api.md has them whole. Nothing loads this file. */

/** @typedef {Record<string, number>} Resources */
/** @typedef {{user: string, role: "admin" | "user" | "reader"}} Caller */
/** @typedef {{at: string, pending: number, running: number}} Sample */
/** @typedef {{interval: number, samples: Sample[]}} Trend */
/** @typedef {{reason: string | null, message: string, never: boolean, estimated_start: string | null}} Why */
/** @typedef {{node: string, job: string, kind: string, tasks: number, resources: Resources, expires_at: string | null}} Reservation */
/** @typedef {{label: string, in?: string[], not_in?: string[], limit?: number, same?: true, near?: true}} Constraint */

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
 * @property {Resources} lost_capacity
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
 * @property {Resources} past_use
 * @property {Resources} fair_share
 * @property {Resources} demand
 * @property {{pending: number, running: number}} tasks
 */

/** @typedef {{state: string, revision: number, outdated: number, message: string | null}} Rollout */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} name
 * @property {string} state
 * @property {string | null} reason
 * @property {Record<string, number>} tasks
 * @property {number} count
 * @property {string | null} indices
 * @property {string} user
 * @property {string} queue
 * @property {string} kind
 * @property {string} tier
 * @property {number} priority
 * @property {boolean} gang
 * @property {boolean} held
 * @property {number} retries
 * @property {string | null} start_at
 * @property {number | null} max_parallel
 * @property {number | null} time_limit
 * @property {number | null} expected_run_time
 * @property {string | string[] | null} [command] A script is only for its user and admins.
 * @property {string | null} image
 * @property {Resources} resources
 * @property {Constraint[]} constraints
 * @property {Record<string, string>} labels
 * @property {{job: string, on: string, each?: boolean, task?: number, delay?: number}[]} after
 * @property {string | null} rerun_of
 * @property {number} [steps]
 * @property {number | null} number
 * @property {string | null} cancelled_by
 * @property {boolean} after_any
 * @property {string | null} error_output
 * @property {number} [skipped] Of a rerun.
 * @property {boolean} [stopping]
 * @property {string[]} ports
 * @property {Rollout | null} rollout
 * @property {{batch: number, healthy_after: number}} update Of a service.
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
 * @property {string | null} address
 * @property {Record<string, number>} ports
 * @property {number | null} revision
 * @property {number[]} gpus
 * @property {string} assigned_at
 * @property {string | null} started_at
 * @property {string | null} finished_at
 * @property {number | null} peak_memory
 * @property {string | null} output_tail
 * @property {string | null} message
 */

/** @typedef {Placement & Outcome} Attempt */
/** @typedef {Outcome & {id: string, job: string, index: number, state: string, held: boolean, node: string | null, attempts: Attempt[]}} Task */
/** @typedef {Task & Pick<Job, "name" | "user" | "queue" | "resources">} PlacedTask */

/**
 * @typedef {object} BriefNode
 * @property {string} name
 * @property {string} state
 * @property {boolean} cordoned
 * @property {boolean} draining
 * @property {Resources} resources
 * @property {Resources} capacity Without the GPUs that are disabled or unusable.
 * @property {Resources} used
 * @property {number} tasks
 * @property {string | null} resting_until
 */

/**
 * @typedef {object} NodeDetails
 * @property {string | null} address
 * @property {Record<string, string | string[]>} labels
 * @property {number[]} disabled_gpus
 * @property {number[]} unusable_gpus
 * @property {string[]} gpu_models
 * @property {string[]} gpu_problems
 * @property {string | null} note
 * @property {string | null} drain_at
 * @property {string | null} drain_deadline_at
 * @property {string[]} only_users
 * @property {string | null} version
 * @property {string | null} last_heartbeat_at
 */

/** @typedef {BriefNode & NodeDetails} ClusterNode */

/**
 * A job's work on a node, or that of several, which has no id, name or user.
 * @typedef {object} Span
 * @property {string} [id]
 * @property {string} [name]
 * @property {string} [user]
 * @property {number} tasks
 * @property {Resources} resources
 * @property {string} assigned_at
 * @property {string | null} expected_end
 * @property {string | null} ends_by
 */

/** @typedef {{jobs: Span[], rest: Span | null}} Timeline */
/** @typedef {{queue: string, user: string, used: Resources, past_use: Resources}} Account */
/** @typedef {{queue: string, user: string, day: string, resource_seconds: Resources}} Usage Has what it is grouped by. */

/**
 * @typedef {object} Schedule
 * @property {string} name
 * @property {string} user
 * @property {string} cron
 * @property {string} time_zone
 * @property {string} overlap
 * @property {object} job
 * @property {string[]} next_runs
 * @property {{at: string, outcome: string, error: string | null} | null} last_run
 * @property {string[]} last_jobs
 */

/**
 * What a file in views/ makes. Its element stays for as long as the path does, while the query may change.
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(signal: AbortSignal) => Promise<void>} refresh Fetches what the address names, and shows it.
 * @property {() => void} [close]
 */

export {};
