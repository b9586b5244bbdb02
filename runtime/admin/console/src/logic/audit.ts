import type { AuditEntry } from '../api/types'

/** Whether each of the words is in the entry's task, instance, actor, detail or reason. */
export function mentions({ task, instance, actor, detail, reason }: AuditEntry, search: string): boolean {
  const fold = (text: string) => text.normalize('NFKC').toLowerCase()
  const text = fold([task, instance, actor, detail, reason].join('\n'))
  return fold(search).split(/\s+/).every((word) => text.includes(word))
}

/** Whether the entry moved the version of an instance or a task, or of the whole app if there is neither. */
export function changesVersion(entry: AuditEntry, task?: string, instance?: string): boolean {
  const keepVersion = ['run', 'cancel', 'backfill', 'retry', 'dismiss', 'rename', 'restore', 'acknowledge', 'upgrade', 'move']
  return entry.task === task && entry.instance === instance && !keepVersion.includes(entry.action)
}
