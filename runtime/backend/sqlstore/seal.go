package sqlstore

import "github.com/sundial-cron/sundial/runtime/backend"

// This file keeps a caller's transaction from committing instances that a move has missed. The transaction
// holds a shared lock on the row of [backend.SealKey], so the move's write of it waits. Until that write the
// row has version 0, which counts as no record. Nothing else writes it, so nothing else waits.

// holdSeal locks the row for the rest of the transaction, or fails if the store has been sealed.
// SQLite needs no lock, since the transaction is its only writer.
func (tx *callerTx) holdSeal(c *session, app string) error {
	id := rowID(app, backend.SealKey)
	tx.provideSealRow(c, id)
	version, found, err := c.sealVersion(id, c.forShare)
	if err == nil && !found && !c.singleWriter { // other transactions now wait for this one
		if err = c.lockRows(records, []row{records.emptyRow(id)}); err == nil {
			version, _, err = c.sealVersion(id, c.forShare)
		}
	}
	if err == nil && version != 0 {
		return backend.ErrMoved
	}
	return err
}

// provideSealRow creates the row outside the transaction, where that could then see it. holdSeal copes if this fails.
func (tx *callerTx) provideSealRow(c *session, id string) {
	outside := tx.outside
	if _, known := outside.sealRows.Load(id); known || c.singleWriter || c.staleReads && !c.duplicateKey {
		return
	}
	_, found, err := c.sealVersion(id, "")
	if err == nil && !found {
		brief, cancel := outside.briefly(c.ctx)
		defer cancel()
		_, err = do(brief, outside, outside.upkeep, func(c *session) (none struct{}, err error) {
			if _, found, err := c.sealVersion(id, ""); found || err != nil { // an insert would wait for those who hold it
				return none, err
			}
			return none, c.lockRows(records, []row{records.emptyRow(id)})
		})
	}
	if err == nil {
		outside.sealRows.Store(id, true)
	}
}

func (c *session) sealVersion(id, lock string) (version storedVersion, found bool, err error) {
	err = c.query(row{&version}, func() { found = true }, "SELECT version FROM sundial_records"+c.byPrimaryKey+" WHERE id = ?"+lock, id)
	return version, found, err
}
