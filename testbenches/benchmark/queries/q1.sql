CREATE STREAM trades (t INT, symbol CHAR(4), price INT, volume INT, WATERMARK FOR t AS t);
SELECT price, volume FROM trades WHERE symbol = 'ACME';
