-- The orders that were neither filled nor cancelled within ten seconds.
CREATE STREAM events (
  ts TIMESTAMP(3), id BIGINT, kind VARCHAR,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/orders.csv');

CREATE VIEW placed AS SELECT ts, id FROM events WHERE kind = 'new';
CREATE VIEW ended AS SELECT ts, id FROM events WHERE kind IN ('fill', 'cancel');

SELECT p.ts, p.id FROM placed p
LEFT JOIN ended e ON e.id = p.id AND e.ts BETWEEN p.ts AND p.ts + INTERVAL '10' SECOND
WHERE e.id IS NULL;
