import { expect, test } from 'vitest'
import spec from '../../../openapi.yaml?raw'
import type { RunRecord } from '../api/types'
import { actions, triggerLabel } from './labels'

test('each audit action that the API names has a label', () => {
  const listed = /description: "(pause, resume, .*?); or damaged/.exec(spec)?.[1] ?? ''
  expect(Object.keys(actions).sort()).toEqual(listed.split(/[ ,;]+/).filter((word) => word !== 'or').sort())
})

test('a run of RunOnce is told from a backfill', () => {
  const run: RunRecord = { task: 'a', outcome: 'succeeded', scheduledAt: 'then', trigger: 'backfill', actor: 'job-7' }
  expect([triggerLabel(run), triggerLabel({ ...run, once: true })]).toEqual(['Backfill, by job-7', 'Run once, by job-7'])
})
