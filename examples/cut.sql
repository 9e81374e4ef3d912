-- Cuts a large audit table down for `prefpolicy propose -`, without changing the rules it finds.
--
-- It takes every item that was active since the date below. Of each, it keeps all the rows by a
-- person, and the agent's latest row of each type. Rows that are read twice count once, so for a
-- later run, move the date to a little before the last one.
--
-- This is standard SQL, and is tested on SQLite and PostgreSQL. To export JSON from PostgreSQL, use
-- `psql -At`, because `COPY` doubles its backslashes.
SELECT id, ts, event_type, actor, item_id, sender, subject, source, kind, before_json, after_json
FROM (
  SELECT audit.*,
         ROW_NUMBER() OVER (PARTITION BY item_id, actor, event_type ORDER BY ts DESC, id DESC) AS newest
  FROM audit
  WHERE item_id IN (SELECT item_id FROM audit WHERE ts >= '2026-01-01')
) AS ranked
WHERE actor = 'user' OR newest = 1
