CREATE STREAM trades (
  ts TIMESTAMP(3), symbol VARCHAR, price DECIMAL(10,4), volume BIGINT, venue VARCHAR, WATERMARK FOR ts AS ts
);
SELECT price, volume FROM trades WHERE volume > 9000 AND symbol = 'BOLT';
