openapi: 3.0.3
info:
  title: Sundial admin API
  version: "1"
  description: |
    Any node answers for the whole cluster. Paths are relative to wherever the handler is mounted.
    A task is named in the query, so that no name can be mistaken for a path. Names ignore case.
    So is an instance, whose id is exact. In the controls under `api/instance`, `version` is the instance's; shards have no controls.

    **Logging in.** The API sets no cookie and keeps no session. `GET api/session` needs no login, and
    says which method is in use:

    - `token`: send `Authorization: Bearer TOKEN` with each call. A login link carries the token, percent-encoded,
      in its fragment (`#token=...`), never in a query. The page removes it from the address and keeps it in
      sessionStorage; logging out is forgetting it.
    - `basic`: the page itself is behind the challenge, so the browser asks and then sends the header unaided.
    - `custom`: the application decides, usually from its own cookie or a proxy's header.

    A viewer may GET; only an operator may POST. Cross-origin POSTs are refused.
    After too many wrong credentials from one source, its calls with an `Authorization` header, also to
    `api/session`, get 429 `throttled` with `Retry-After` in seconds.

    **Times** are RFC 3339 on the store's clock; compare them with the `now` of the same answer.
    **Edits** may carry the `version` last seen, and get 409 `stale` if someone else has edited since.
    Rows are always read fresh. In a large fleet, which tasks match a filter, their order and the
    overview's counts may be a few seconds old.
servers:
  - url: .
security:
  - bearer: []
  - basic: []
paths:
  /api/live:
    get:
      operationId: live
      summary: Says that the process serves HTTP.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        default: {$ref: "#/components/responses/Error"}
  /api/ready:
    get:
      operationId: ready
      summary: Says whether this node is healthy, and nothing more.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        "503": {$ref: "#/components/responses/Probe"}
        default: {$ref: "#/components/responses/Error"}
  /api/health:
    get:
      operationId: health
      summary: Lists this node's problems. It does not ask the store, and answers 200 either way.
      responses:
        "200": {$ref: "#/components/responses/Health"}
        default: {$ref: "#/components/responses/Error"}
  /api/session:
    get:
      operationId: session
      summary: Says who the caller is and how to log in. It does not ask the store.
      security: []
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Error"}
  /api/overview:
    get:
      operationId: overview
      summary: Counts tasks, and lists what needs attention and the recent and coming runs.
      responses:
        "200": {$ref: "#/components/responses/Overview"}
        default: {$ref: "#/components/responses/Error"}
  /api/cluster:
    get:
      operationId: cluster
      summary: Describes the nodes and the app-wide pause.
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/cluster/pause:
    post:
      operationId: pauseAll
      summary: Pauses every task. `version` is the cluster's.
      requestBody: {$ref: "#/components/requestBodies/PauseRequest"}
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/cluster/resume:
    post:
      operationId: resumeAll
      summary: Ends the app-wide pause. Tasks' own pauses stay.
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/cluster/repair:
    post:
      operationId: repairApp
      summary: Replaces the app's damaged record, and leaves the app paused. 400 if it is not damaged.
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/cluster/acknowledge:
    post:
      operationId: acknowledge
      summary: Ends the `data_lost` problem, if there is one.
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/audit:
    get:
      operationId: audit
      summary: Lists operators' changes, newest first.
      parameters:
        - {name: task, in: query, schema: {type: string, maxLength: 255}, description: "Only this task's."}
        - {name: before, in: query, schema: {type: integer, format: int64, minimum: 0}, description: "The last page's `next`."}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {$ref: "#/components/responses/AuditPage"}
        default: {$ref: "#/components/responses/Error"}
  /api/tasks:
    get:
      operationId: tasks
      summary: Lists tasks. Their open attempts come without log, stack or arguments over 1 KiB.
      parameters:
        - {name: q, in: query, schema: {type: string, maxLength: 255}, description: "Words that must all be in the name or description, ignoring case."}
        - {name: state, in: query, schema: {type: string, enum: [attention, failing, running, paused, overridden, unscheduled]}, description: "Only the tasks in this state; see Counts."}
        - {name: sort, in: query, schema: {type: string, enum: [name, -name, next, -next, last, -last, attention], default: name}, description: "`next` is soonest first, `last` most recent first, `attention` gravest first; `-` reverses."}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {$ref: "#/components/responses/TaskPage"}
        default: {$ref: "#/components/responses/Error"}
  /api/task:
    get:
      operationId: task
      summary: Describes one task. Its open attempts come without log, stack or arguments over 1 KiB.
      parameters:
        - {$ref: "#/components/parameters/name"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/history:
    get:
      operationId: history
      summary: Lists attempts, stretches of ticks not run and summaries of older ticks, newest first, without log, stack or arguments over 1 KiB.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: outcome, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Outcome"}}, description: "Only these, separated by commas."}
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "Only the records that began by this time."}
        - {name: before, in: query, schema: {type: string, maxLength: 255}, description: "The last page's `next`. Unlike `offset`, new records do not move it."}
        - {$ref: "#/components/parameters/offset"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200": {$ref: "#/components/responses/HistoryPage"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/run:
    get:
      operationId: run
      summary: Describes one run in full, also while it runs.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: id, in: query, required: true, schema: {type: string, maxLength: 255}, description: "The record's `runId`."}
      responses:
        "200": {$ref: "#/components/responses/Run"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/preview:
    get:
      operationId: preview
      summary: Checks a schedule and gives its next ticks in the task's zone. A bad schedule is a 200 with `valid` false.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: schedule, in: query, schema: {type: string, maxLength: 1024}, description: "Cron, `every 5m`, `delay 5m` or `-`. Default: the effective one."}
        - {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 5}, description: "How many ticks."}
      responses:
        "200": {$ref: "#/components/responses/Preview"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/why:
    get:
      operationId: why
      summary: Says in a sentence, and as data, why a tick did or did not run.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "The latest tick at or before this time. Default: now."}
      responses:
        "200": {$ref: "#/components/responses/Why"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/pause:
    post:
      operationId: pause
      summary: Keeps ticks from starting. A run in flight goes on.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/PauseRequest"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/resume:
    post:
      operationId: resume
      summary: Ends the task's own pause. Paused ticks are not replayed.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/schedule:
    post:
      operationId: override
      summary: Overrides the schedule. 400 for a task with `after`, which has none.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/ScheduleRequest"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/reset:
    post:
      operationId: reset
      summary: Drops the override.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/start:
    post:
      operationId: runNow
      summary: Asks for a run now, even while paused. 409 `busy` while a run is open.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/RunRequest"}
      responses:
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/cancel:
    post:
      operationId: cancel
      summary: Cancels an open run. 404 if there is none.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/CancelRequest"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/rewind:
    post:
      operationId: rewind
      summary: Brings a cursor that is in the future back to now. 400 if it is not.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/forget:
    post:
      operationId: forget
      summary: Deletes a task that no live node has, with its history. 409 `busy` otherwise.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/ClusterStatus"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/repair:
    post:
      operationId: repair
      summary: Replaces a damaged record, with its override and history, and leaves the task paused. 400 if it is not damaged.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/chain:
    get:
      operationId: chain
      summary: Lists the tasks that `after` joins to this one, with what became of one tick in each. A task in no chain is alone in the list.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: at, in: query, schema: {type: string, format: date-time}, description: "The latest tick at or before this time. Default: now."}
      responses:
        "200": {$ref: "#/components/responses/Chain"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/backfill:
    post:
      operationId: backfill
      summary: Runs past ticks in order, or with `dryRun` only lists them. 404 if the span has no tick; 400 if it has over 1,000, and for `per` and `on=each`.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/BackfillRequest"}
      responses:
        "200": {$ref: "#/components/responses/BackfillList"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/backfill/cancel:
    post:
      operationId: cancelBackfill
      summary: Drops the past ticks that have not started. 404 if there are none.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/instances:
    get:
      operationId: instances
      summary: Lists a task's instances or shards, without log, stack or arguments over 1 KiB. 400 if it has neither `per` nor `shards`.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {name: prefix, in: query, schema: {type: string, maxLength: 255}, description: "Only the ids that begin so. Without `state`, the order is that of the ids' bytes."}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/InstanceState"}, description: "Only those in this state, in the order in which they fall due. Not with `prefix`."}
        - {name: page, in: query, schema: {type: string, maxLength: 255}, description: "The last page's `next`."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
      responses:
        "200": {$ref: "#/components/responses/InstancePage"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/instances/retry:
    post:
      operationId: retryAll
      summary: Gives each failed instance one more attempt. `version` is the task's. After a 503, call it again for the rest.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}
  /api/task/instances/dismiss:
    post:
      operationId: dismissAll
      summary: Dismisses each failed instance. `version` is the task's. After a 503, call it again for the rest.
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance:
    get:
      operationId: instance
      summary: Describes one instance or shard, with its history in full.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/start:
    post:
      operationId: runInstance
      summary: Asks for a run now, with the stored arguments. 409 `busy` while a run is open.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "202": {$ref: "#/components/responses/Started"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/pause:
    post:
      operationId: pauseInstance
      summary: Keeps the instance's ticks from starting. A one-off runs when the pause ends.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/PauseRequest"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/resume:
    post:
      operationId: resumeInstance
      summary: Ends the instance's own pause.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/schedule:
    post:
      operationId: overrideInstance
      summary: Overrides the schedule. For a one-off, `schedule` is an RFC 3339 time.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/ScheduleRequest"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/reset:
    post:
      operationId: resetInstance
      summary: Goes back to the time or the schedule that the program gave.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/cancel:
    post:
      operationId: cancelInstance
      summary: Cancels an open run. 404 if there is none.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/CancelRequest"}
      responses:
        "200": {$ref: "#/components/responses/InstanceDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/remove:
    post:
      operationId: removeInstance
      summary: Deletes the instance with its history.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/TaskDetail"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/retry:
    post:
      operationId: retryInstance
      summary: Gives a failed instance one more attempt. 409 `busy` if it has not failed.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}
  /api/instance/dismiss:
    post:
      operationId: dismissInstance
      summary: Marks a failed instance as needing no further attempt. 409 `busy` if it has not failed.
      parameters:
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/instance"}
      requestBody: {$ref: "#/components/requestBodies/Edit"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic}
  parameters:
    name: {name: name, in: query, required: true, schema: {type: string, maxLength: 255}, description: "The task."}
    instance: {name: id, in: query, required: true, schema: {type: string, minLength: 1, maxLength: 255}, description: "The instance. Letter case and spaces count."}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
  requestBodies:
    Edit:
      content: {application/json: {schema: {$ref: "#/components/schemas/Edit"}}}
    PauseRequest:
      content: {application/json: {schema: {$ref: "#/components/schemas/PauseRequest"}}}
    ScheduleRequest:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/ScheduleRequest"}}}
    RunRequest:
      content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
    CancelRequest:
      content: {application/json: {schema: {$ref: "#/components/schemas/CancelRequest"}}}
    BackfillRequest:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/BackfillRequest"}}}
  responses:
    Probe: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Probe"}}}}
    Health: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
    Session: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
    Overview: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
    ClusterStatus: {description: The cluster as it is now., content: {application/json: {schema: {$ref: "#/components/schemas/ClusterStatus"}}}}
    AuditPage: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}}
    TaskPage: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/TaskPage"}}}}
    TaskDetail: {description: The task as it is now., content: {application/json: {schema: {$ref: "#/components/schemas/TaskDetail"}}}}
    HistoryPage: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/HistoryPage"}}}}
    Run: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
    Preview: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
    Why: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}}
    InstancePage: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/InstancePage"}}}}
    InstanceDetail: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/InstanceDetail"}}}}
    Changed: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Changed"}}}}
    BackfillList: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/BackfillList"}}}}
    Chain: {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Chain"}}}}
    Started: {description: The run was arranged., content: {application/json: {schema: {$ref: "#/components/schemas/Started"}}}}
    Error: {description: A refusal or a failure., content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code: {type: string, enum: [invalid, unauthorized, forbidden, cross_origin, not_found, method_not_allowed, busy, stale, too_large, throttled, store_down], description: "In order: 400, 401, 403, 403, 404, 405, 409, 409, 413, 429 and 503."}
        message: {type: string, description: "A sentence for people."}
    Probe:
      type: object
      additionalProperties: false
      required: [ok]
      properties:
        ok: {type: boolean}
    Health:
      type: object
      additionalProperties: false
      required: [ok, problems]
      properties:
        ok: {type: boolean}
        problems: {type: array, items: {type: string}}
    Session:
      type: object
      additionalProperties: false
      required: [method, authenticated]
      properties:
        method: {type: string, enum: [token, basic, custom]}
        authenticated: {type: boolean}
        actor: {type: string}
        role: {type: string, enum: [viewer, operator]}
    Edit:
      type: object
      additionalProperties: false
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
    PauseRequest:
      type: object
      additionalProperties: false
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
        for: {type: string, description: "A duration such as 90m or 2d. Absent: until resumed."}
    ScheduleRequest:
      type: object
      additionalProperties: false
      required: [schedule]
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
        schedule: {type: string, maxLength: 1024, description: "Cron, `every 5m`, `delay 5m` or `-`."}
    RunRequest:
      type: object
      additionalProperties: false
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
        args: {type: object, additionalProperties: true, description: "At most 64 KiB; see TaskStatus.args."}
    CancelRequest:
      type: object
      additionalProperties: false
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
        runId: {type: string, description: "Absent: whatever is open."}
    Started:
      type: object
      additionalProperties: false
      required: [runId]
      properties:
        runId: {type: string}
    Overview:
      type: object
      additionalProperties: false
      required: [cluster, counts, attention, recent, upcoming]
      properties:
        cluster: {$ref: "#/components/schemas/ClusterStatus"}
        counts: {$ref: "#/components/schemas/Counts"}
        attention: {type: array, items: {$ref: "#/components/schemas/TaskStatus"}, description: "Tasks with problems, gravest first; at most 50."}
        recent: {type: array, items: {$ref: "#/components/schemas/Record"}, description: "Attempts and missed stretches of the last hour, newest first, in outline; at most 200, from 12 tasks: some that have been running longest, some that missed ticks, and those that ran last."}
        upcoming: {type: array, items: {$ref: "#/components/schemas/Tick"}, description: "Ticks of the next hour, and always a task's next one, soonest first; at most 20 each from the 12 tasks due first."}
    Counts:
      type: object
      description: In a TaskPage, all but `total` count only the tasks that match `q`.
      additionalProperties: false
      required: [total, attention, failing, running, paused, overridden, unscheduled]
      properties:
        total: {type: integer}
        attention: {type: integer, description: "With any problem."}
        failing: {type: integer, description: "Whose last attempt failed, timed out or was lost, or with failed instances."}
        running: {type: integer, description: "With an open run, unless its node is silent."}
        paused: {type: integer}
        overridden: {type: integer}
        unscheduled: {type: integer, description: "Whose effective schedule is `-`, and that have neither `per` nor `after`."}
    Tick:
      type: object
      additionalProperties: false
      required: [task, at]
      properties:
        task: {type: string}
        at: {type: string, format: date-time}
    TaskPage:
      type: object
      additionalProperties: false
      required: [now, tasks, total, counts]
      properties:
        now: {type: string, format: date-time}
        tasks: {type: array, items: {$ref: "#/components/schemas/TaskStatus"}}
        total: {type: integer, description: "How many match."}
        counts: {$ref: "#/components/schemas/Counts"}
    TaskDetail:
      type: object
      additionalProperties: false
      required: [now, task, upcoming]
      properties:
        now: {type: string, format: date-time}
        task: {$ref: "#/components/schemas/TaskStatus"}
        upcoming: {type: array, items: {type: string, format: date-time}, description: "The next five ticks; for a fixed delay, at most one; with `per`, none."}
    HistoryPage:
      type: object
      additionalProperties: false
      required: [now, records, total]
      properties:
        now: {type: string, format: date-time}
        records: {type: array, items: {$ref: "#/components/schemas/Record"}}
        total: {type: integer, description: "How many match."}
        next: {type: string, description: "The `before` of the next page; absent on the last."}
        summaryThrough: {type: string, format: date-time, description: "Where detail ends: the last tick of which only the outcome is kept."}
    Run:
      type: object
      additionalProperties: false
      required: [now, attempts, open]
      properties:
        now: {type: string, format: date-time}
        attempts: {type: array, items: {$ref: "#/components/schemas/Record"}, description: "First to last; never empty."}
        open: {type: boolean, description: "An attempt is running or waiting."}
    Preview:
      type: object
      additionalProperties: false
      required: [valid, zone, next]
      properties:
        valid: {type: boolean}
        error: {type: string, description: "Why it is not valid."}
        zone: {type: string}
        next: {type: array, items: {type: string, format: date-time}}
    Why:
      type: object
      additionalProperties: false
      required: [answer, reason]
      properties:
        answer: {type: string}
        reason: {type: string, enum: [waiting, running, succeeded, failed, timed_out, cancelled, lost, paused, skipped, missed, not_started, not_kept, no_tick, future]}
        tick: {type: string, format: date-time, description: "Absent if there is none, or its exact time is no longer known."}
        values: {$ref: "#/components/schemas/Values"}
        record: {$ref: "#/components/schemas/Record"}
    Values:
      type: object
      description: The facts in the sentence of a problem or of an answer to why. docs/operating.md lists those that each has.
      additionalProperties: false
      properties:
        cause: {type: string, description: "Tells apart the cases of one kind or reason. With `calendar`, `upstream`, `upstream_unknown`, `group` and `role`, `other` names it; `max_runs` names a node."}
        node: {type: string}
        actor: {type: string}
        error: {type: string}
        schedule: {type: string, description: "The one in force."}
        was: {type: string, description: "An earlier schedule, or who holds a group's slots."}
        other: {type: string, description: "A schedule that does not apply, a deadline, or what the cause names."}
        count: {type: integer}
        total: {type: integer}
        at: {type: string, format: date-time}
    AuditPage:
      type: object
      additionalProperties: false
      required: [entries]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next: {type: integer, format: int64, description: "The `before` of the next page; absent on the last."}
    Outcome: {type: string, enum: [waiting, running, succeeded, failed, timed_out, cancelled, lost, paused, skipped, missed]}
    Record:
      type: object
      description: One attempt, or one stretch of ticks that were not run or are only summarized.
      additionalProperties: false
      required: [task, outcome, scheduledAt]
      properties:
        task: {type: string}
        instance: {type: string, description: "The id, for a per= task or a shard."}
        outcome: {$ref: "#/components/schemas/Outcome"}
        scheduledAt: {type: string, format: date-time}
        count: {type: integer, description: "Ticks in a stretch."}
        through: {type: string, format: date-time, description: "The last tick of a stretch."}
        summary: {type: boolean, description: "The stretch's own records are gone."}
        runId: {type: string}
        trigger: {type: string, enum: [schedule, catchup, manual, backfill, startup]}
        attempt: {type: integer}
        fence: {type: integer, format: int64}
        node: {type: string}
        startedAt: {type: string, format: date-time}
        endedAt: {type: string, format: date-time}
        error: {type: string, description: "Or why a stretch was not run."}
        stack: {type: string}
        retrying: {type: boolean}
        nodeSilent: {type: boolean, description: "It is on record as running, but its node has stopped sending heartbeats."}
        cancelledBy: {type: string, description: "Who asked it to stop, even if it still runs or went on to succeed."}
        cancelReason: {type: string}
        once: {type: boolean, description: "A program ran the tick itself, with RunOnce. The trigger is then backfill."}
        actor: {type: string}
        args: {type: object, additionalProperties: true}
        shards: {type: integer, description: "How many parts the run has."}
        progress: {$ref: "#/components/schemas/Progress"}
        log: {type: array, items: {$ref: "#/components/schemas/LogLine"}}
        logDropped: {type: integer, description: "Lines before the first one kept."}
    Progress:
      type: object
      additionalProperties: false
      required: [done, total]
      properties:
        done: {type: integer, format: int64}
        total: {type: integer, format: int64, description: "0 if unknown."}
        message: {type: string}
    LogLine:
      type: object
      additionalProperties: false
      required: [time, level, message]
      properties:
        time: {type: string, format: date-time}
        level: {type: string}
        message: {type: string}
        attrs: {type: string}
    AuditEntry:
      type: object
      additionalProperties: false
      required: [revision, at, actor, action]
      properties:
        revision: {type: integer, format: int64}
        at: {type: string, format: date-time}
        actor: {type: string}
        action: {type: string, description: "pause, resume, override, reset, run, cancel, forget, rewind, backfill, repair, acknowledge, remove, retry or dismiss; or rename, restore, move or upgrade; or damaged, for an entry that cannot be read."}
        task: {type: string, description: "Absent for the whole app."}
        instance: {type: string}
        detail: {type: string}
        reason: {type: string}
        args: {type: string, description: "A manual run's, as JSON text; cut at 4 KB."}
    TaskStatus:
      type: object
      additionalProperties: false
      required: [name, version, schedule]
      properties:
        name: {type: string}
        description: {type: string}
        version: {type: integer, format: int64}
        schedule: {$ref: "#/components/schemas/ScheduleStatus"}
        options: {type: object, additionalProperties: {type: string}, description: "The directive's other keys. With `after`, the task has no schedule to edit. With `per`, its schedule is the default for its instances."}
        args: {type: array, items: {$ref: "#/components/schemas/ArgField"}}
        pause: {$ref: "#/components/schemas/Pause"}
        nextRun: {type: string, format: date-time}
        owner: {type: string, description: "The node whose turn it is."}
        open: {type: array, items: {$ref: "#/components/schemas/Record"}}
        last: {$ref: "#/components/schemas/Record"}
        lastSuccess: {type: string, format: date-time}
        lastTickSuccess: {type: string, format: date-time, description: "Manual runs do not count."}
        recent: {type: array, items: {$ref: "#/components/schemas/Outcome"}, description: "The last 20, oldest first."}
        failures: {type: integer, description: "Since the last success."}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}}
        backfill: {$ref: "#/components/schemas/BackfillStatus"}
        instances: {$ref: "#/components/schemas/InstanceCounts"}
    InstanceCounts:
      type: object
      description: The instances of a per= task, or a task's shards, by state.
      additionalProperties: false
      required: [waiting, due, running, failed, done]
      properties:
        waiting: {type: integer}
        due: {type: integer}
        running: {type: integer}
        failed: {type: integer}
        done: {type: integer}
        more: {type: boolean, description: "The store stopped counting a long list, so the largest numbers are too low."}
        oldestDue: {type: string, format: date-time}
    InstanceState: {type: string, enum: [waiting, due, running, failed, done]}
    InstanceStatus:
      type: object
      additionalProperties: false
      required: [id, state, version, zone]
      properties:
        id: {type: string, description: "For a shard, its number in four digits."}
        state: {$ref: "#/components/schemas/InstanceState"}
        version: {type: integer, format: int64}
        at: {type: string, format: date-time, description: "Set for a one-off."}
        schedule: {type: string, description: "Set for any other."}
        overridden: {type: boolean, description: "An operator chose the time or the schedule."}
        zone: {type: string}
        from: {type: string, format: date-time}
        until: {type: string, format: date-time}
        args: {type: object, additionalProperties: true}
        pause: {$ref: "#/components/schemas/Pause"}
        nextRun: {type: string, format: date-time}
        open: {type: array, items: {$ref: "#/components/schemas/Record"}}
        last: {$ref: "#/components/schemas/Record"}
    InstancePage:
      type: object
      additionalProperties: false
      required: [now, instances]
      properties:
        now: {type: string, format: date-time}
        instances: {type: array, items: {$ref: "#/components/schemas/InstanceStatus"}}
        next: {type: string, description: "The `page` of the next page; absent on the last."}
    InstanceDetail:
      type: object
      additionalProperties: false
      required: [now, instance, history]
      properties:
        now: {type: string, format: date-time}
        instance: {$ref: "#/components/schemas/InstanceStatus"}
        history: {type: array, items: {$ref: "#/components/schemas/Record"}, description: "Open attempts and then records, newest first, with their logs."}
    Changed:
      type: object
      additionalProperties: false
      required: [count]
      properties:
        count: {type: integer, description: "How many instances were retried or dismissed."}
    BackfillRequest:
      type: object
      additionalProperties: false
      required: [from, to]
      properties:
        version: {type: integer, format: int64, description: "Absent or 0: unconditional."}
        reason: {type: string, maxLength: 1024, description: "For the audit trail."}
        from: {type: string, format: date-time}
        to: {type: string, format: date-time, description: "Included. For one tick, give it as both."}
        again: {type: boolean, description: "Also run the ticks that succeeded."}
        dryRun: {type: boolean, description: "Only return the list."}
    BackfillList:
      type: object
      additionalProperties: false
      required: [ticks]
      properties:
        ticks: {type: array, items: {$ref: "#/components/schemas/BackfillTick"}, description: "Every tick of the span, oldest first."}
    BackfillTick:
      type: object
      additionalProperties: false
      required: [at, runs]
      properties:
        at: {type: string, format: date-time}
        outcome: {$ref: "#/components/schemas/Outcome"}
        runs: {type: boolean, description: "It is in the list. One that is open or waiting already is not."}
    BackfillStatus:
      type: object
      additionalProperties: false
      required: [next, last, left, total, actor]
      properties:
        next: {type: string, format: date-time}
        last: {type: string, format: date-time}
        left: {type: integer, description: "Ticks that have not started."}
        total: {type: integer}
        actor: {type: string}
    Chain:
      type: object
      additionalProperties: false
      required: [now, tasks]
      properties:
        now: {type: string, format: date-time}
        tick: {type: string, format: date-time, description: "Absent if none is known."}
        previous: {type: string, format: date-time, description: "The tick before, if it is known."}
        next: {type: string, format: date-time, description: "The tick after, if it has come."}
        tasks: {type: array, items: {$ref: "#/components/schemas/ChainTask"}, description: "By depth, and then by name."}
    ChainTask:
      type: object
      additionalProperties: false
      required: [name, after, depth, state]
      properties:
        name: {type: string}
        after: {type: array, items: {type: string}, description: "The names of the tasks that it follows."}
        depth: {type: integer, description: "The longest path to it from a task that follows none."}
        state: {$ref: "#/components/schemas/Why"}
    ArgField:
      type: object
      additionalProperties: false
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string, enum: [string, integer, number, boolean, time, duration, json]}
    ScheduleStatus:
      type: object
      additionalProperties: false
      required: [effective, zone, directive]
      properties:
        effective: {type: string, description: "Cron, `every 5m`, `delay 5m` or `-`."}
        zone: {type: string}
        directive: {type: string}
        configured: {type: string}
        override: {$ref: "#/components/schemas/Override"}
    Override:
      type: object
      additionalProperties: false
      required: [schedule, actor, at, replaced]
      properties:
        schedule: {type: string}
        actor: {type: string}
        at: {type: string, format: date-time}
        replaced: {type: string, description: "The code's schedule at that time."}
    Pause:
      type: object
      additionalProperties: false
      required: [since, actor]
      properties:
        since: {type: string, format: date-time}
        until: {type: string, format: date-time}
        actor: {type: string}
        reason: {type: string}
        all: {type: boolean, description: "It is the whole app's."}
    Problem:
      type: object
      additionalProperties: false
      required: [kind, detail]
      properties:
        kind: {type: string, enum: [failing, lost, overdue, stuck, long_pause, override, bad_conf, orphaned, future_cursor, silent, disagreement, ambiguous, damaged, node_fault, data_lost, missed, no_node, node_silent, node_degraded, instances_failed, backlog, no_role, deadline]}
        detail: {type: string}
        values: {$ref: "#/components/schemas/Values"}
    ClusterStatus:
      type: object
      additionalProperties: false
      required: [app, now, version, revision, nodes]
      properties:
        app: {type: string}
        now: {type: string, format: date-time}
        leader: {type: string}
        pause: {$ref: "#/components/schemas/Pause"}
        version: {type: integer, format: int64}
        revision: {type: integer, format: int64, description: "That of the latest audit entry."}
        nodes: {type: array, items: {$ref: "#/components/schemas/NodeStatus"}}
        problems: {type: array, items: {$ref: "#/components/schemas/Problem"}, description: "Those of the whole app."}
    NodeStatus:
      type: object
      additionalProperties: false
      required: [id, name, state, build, started, seen, clockOffsetNs, tasks, owned, running]
      properties:
        id: {type: string}
        name: {type: string}
        state: {type: string, enum: [up, draining, degraded, silent, restarted]}
        build: {type: string}
        leader: {type: boolean}
        started: {type: string, format: date-time}
        seen: {type: string, format: date-time}
        clockOffsetNs: {type: integer, format: int64}
        tasks: {type: integer}
        owned: {type: integer}
        running: {type: integer}
