-- The ledger of effects. A line is written before its run starts, apart from what the run finds.
CREATE TABLE effects (
    site     TEXT    NOT NULL,
    at       INTEGER NOT NULL,
    occasion TEXT    NOT NULL
) STRICT;
CREATE INDEX effects_by_site ON effects (site, at);

-- What format 1 had told becomes incidents that have been told. The next cycle fills in their words.
CREATE TEMP VIEW environments AS
SELECT state.position, state.json AS site, env.value AS env
FROM state, json_each(state.json, '$.environments') AS env
WHERE state.kind = 'site' AND env.type = 'object';

CREATE TEMP TABLE incidents AS
WITH last_cycle AS (SELECT json ->> '$' AS at FROM state WHERE kind = 'cycled_at')
SELECT position, json_object(
    'site', site ->> 'name', 'env', env ->> 'name', 'kind', 'failing', 'since', min(baseline.value ->> 'since'),
    'action', (SELECT value ->> 'action' FROM json_each(site, '$.guidance') WHERE value ->> 'env' = env ->> 'name'),
    'run', env ->> 'cycle', 'alert', site ->> 'alert',
    'told_at', coalesce(iif(env ->> 'name' = 'installed', site ->> 'told_at', NULL), (SELECT at FROM last_cycle))) AS incident
FROM environments, json_each(env, '$.baselines') AS baseline
WHERE baseline.value ->> 'status' = 'fail' AND baseline.value ->> 'shared' IS NULL
GROUP BY position, env ->> 'name'
UNION ALL
SELECT position, json_object(
    'site', site ->> 'name', 'env', env ->> 'name', 'kind', 'untested', 'since', env ->> '$.outage.since',
    'modes', env -> 'told_blind', 'action', 'none', 'run', env ->> 'cycle', 'told_at', (SELECT at FROM last_cycle))
FROM environments
WHERE env ->> '$.outage.told' AND env ->> 'told_blind' IS NOT NULL
UNION ALL
SELECT position, json_object(
    'site', json ->> 'name', 'env', 'installed', 'kind', 'refused', 'since', (SELECT at FROM last_cycle),
    'summary', json ->> '$.refusal.text', 'action', 'review', 'told_at', (SELECT at FROM last_cycle))
FROM state
WHERE kind = 'site' AND json ->> 'refusal' IS NOT NULL;

UPDATE state
SET json = json_set(json, '$.incidents', json((SELECT json_group_array(json(incident)) FROM incidents WHERE incidents.position = state.position)))
WHERE kind = 'site' AND position IN (SELECT position FROM incidents);

DROP TABLE incidents;
DROP VIEW environments;
