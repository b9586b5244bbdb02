import type { AuditEntry, InstanceState, NodeStatus, Outcome, Problem, RunRecord } from '../api/types'
import type { IconName } from '../components/icons'
import { t, type MessageKey } from '../i18n'
import { joined } from './format'
import { isOpen } from './records'

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'quiet'

/** How a state is shown. Its text and icon tell it apart without the colour. */
export interface Label {
  readonly text: string
  tone: Tone
  icon: IconName
}

/** The text follows the language. */
export const label = (key: MessageKey, tone: Tone, icon: IconName): Label => ({
  get text() {
    return t(key)
  },
  tone,
  icon,
})

export const outcomes: Record<Outcome, Label> = {
  waiting: label('outcome.waiting', 'busy', 'clock'),
  running: label('outcome.running', 'busy', 'spinner'),
  succeeded: label('outcome.succeeded', 'good', 'check'),
  failed: label('outcome.failed', 'bad', 'cross'),
  timed_out: label('outcome.timed_out', 'bad', 'hourglass'),
  cancelled: label('outcome.cancelled', 'quiet', 'ban'),
  lost: label('outcome.lost', 'bad', 'lost'),
  paused: label('outcome.paused', 'quiet', 'pause'),
  skipped: label('outcome.skipped', 'quiet', 'skip'),
  missed: label('outcome.missed', 'warn', 'warning'),
}

/** For a state that may have changed since the data was read. */
export const unknown = label('state.unknown', 'quiet', 'lost')
/** For a run whose node no longer reports. */
const stranded = label('state.stranded', 'bad', 'lost')

const stopping = label('state.stopping', 'warn', 'hourglass')
/** For an attempt that was skipped by its own function. */
const idle = label('state.idle', 'quiet', 'skip')

/** Says that an attempt goes on only while that is known. */
export function attemptLabel(record: RunRecord, outdated: boolean): Label {
  if (outdated && isOpen(record)) return unknown
  if (record.nodeSilent) return stranded
  if (record.outcome === 'skipped' && record.runId) return idle
  return record.outcome === 'running' && record.cancelledBy ? stopping : outcomes[record.outcome]
}

export const instanceStates: Record<InstanceState, Label> = {
  waiting: label('instance.state.waiting', 'quiet', 'clock'),
  due: label('instance.state.due', 'warn', 'hourglass'),
  running: label('instance.state.running', 'busy', 'spinner'),
  failed: label('instance.state.failed', 'bad', 'cross'),
  done: label('instance.state.done', 'good', 'check'),
}

export const problems: Record<Problem['kind'], Label> = {
  failing: label('problem.failing', 'bad', 'cross'),
  lost: outcomes.lost,
  overdue: label('problem.overdue', 'bad', 'clock'),
  stuck: label('problem.stuck', 'bad', 'hourglass'),
  long_pause: label('problem.long_pause', 'warn', 'pause'),
  override: label('problem.override', 'warn', 'edit'),
  bad_conf: label('problem.bad_conf', 'warn', 'warning'),
  orphaned: label('problem.orphaned', 'warn', 'node'),
  future_cursor: label('problem.future_cursor', 'warn', 'undo'),
  silent: stranded,
  disagreement: label('problem.disagreement', 'warn', 'node'),
  ambiguous: label('problem.ambiguous', 'warn', 'warning'),
  damaged: label('problem.damaged', 'bad', 'store'),
  node_fault: label('problem.node_fault', 'bad', 'store'),
  data_lost: label('problem.data_lost', 'bad', 'store'),
  missed: outcomes.missed,
  instances_failed: label('problem.instances_failed', 'bad', 'cross'),
  backlog: label('problem.backlog', 'warn', 'clock'),
  no_role: label('problem.no_role', 'bad', 'node'),
  deadline: label('problem.deadline', 'bad', 'clock'),
  no_node: label('problem.no_node', 'bad', 'node'),
  node_silent: label('node.silent', 'bad', 'lost'),
  node_degraded: label('node.degraded', 'bad', 'warning'),
}

export const nodeStates: Record<NodeStatus['state'], Label> = {
  up: label('node.up', 'good', 'check'),
  draining: label('node.draining', 'warn', 'hourglass'),
  degraded: label('node.degraded', 'bad', 'warning'),
  silent: label('node.silent', 'bad', 'lost'),
  restarted: label('node.restarted', 'quiet', 'undo'),
}

export const actions: Record<string, Label> = {
  pause: label('change.pause', 'warn', 'pause'),
  resume: label('change.resume', 'good', 'check'),
  override: label('change.override', 'busy', 'edit'),
  reset: label('change.reset', 'busy', 'undo'),
  run: label('change.run', 'busy', 'play'),
  cancel: label('change.cancel', 'bad', 'ban'),
  backfill: label('change.backfill', 'busy', 'undo'),
  retry: label('change.retry', 'busy', 'undo'),
  dismiss: label('change.dismiss', 'quiet', 'check'),
  remove: label('change.remove', 'bad', 'cross'),
  forget: label('change.forget', 'bad', 'cross'),
  rewind: label('change.rewind', 'warn', 'undo'),
  repair: label('change.repair', 'warn', 'store'),
  acknowledge: label('change.acknowledge', 'good', 'check'),
  upgrade: label('change.upgrade', 'quiet', 'up'),
  move: label('change.move', 'quiet', 'store'),
  rename: label('change.rename', 'quiet', 'edit'),
  restore: label('change.restore', 'quiet', 'undo'),
}

export const actionLabel = ({ action }: AuditEntry): Label => actions[action] ?? { text: action, tone: 'quiet', icon: 'edit' }

export function triggerLabel({ trigger, actor, once }: RunRecord): string {
  if (once && actor) return t('trigger.onceBy', { actor })
  if (actor) return t(trigger === 'backfill' ? 'trigger.backfillBy' : 'trigger.by', { actor })
  return trigger ? t(`trigger.${trigger}`) : ''
}

/** Such as "18 succeeded, 2 failed". */
export function tally(list: Outcome[]): string {
  const counts = new Map<Outcome, number>()
  for (const outcome of list) counts.set(outcome, (counts.get(outcome) ?? 0) + 1)
  return joined('text.list', [...counts].map(([outcome, n]) => t('count.outcome', { n, outcome: outcomes[outcome].text.toLowerCase() })))
}
