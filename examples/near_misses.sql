-- A band join: a drone and an aircraft within 50 metres on both axes, and within two seconds.
CREATE STREAM drones (ts TIMESTAMP(0), drone VARCHAR, x INT, y INT, WATERMARK FOR ts AS ts)
  WITH ('path' = 'data/drones.csv');
CREATE STREAM aircraft (ts TIMESTAMP(0), flight VARCHAR, x INT, y INT, WATERMARK FOR ts AS ts)
  WITH ('path' = 'data/aircraft.csv');

SELECT d.ts, d.drone, a.flight, a.x - d.x AS east, a.y - d.y AS north
FROM drones d JOIN aircraft a
  ON a.ts BETWEEN d.ts - INTERVAL '2' SECOND AND d.ts + INTERVAL '2' SECOND
  AND ABS(a.x - d.x) <= 50 AND ABS(a.y - d.y) <= 50;
