-- Each sector's volume in each minute.
CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,2), volume BIGINT,
  WATERMARK FOR ts AS ts
) WITH ('path' = 'data/trades.csv');

CREATE TABLE shares (symbol VARCHAR, sector VARCHAR, PRIMARY KEY (symbol)) WITH ('path' = 'data/shares.csv');

CREATE VIEW enriched AS
SELECT ts, COALESCE(sector, 'unknown') AS sector, volume FROM trades LEFT JOIN shares USING (symbol);

SELECT window_end, sector, SUM(volume) AS volume FROM enriched [SIZE 60 TIME] GROUP BY sector;
