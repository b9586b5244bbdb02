CREATE TABLE IF NOT EXISTS sundial_records (
  id BLOB NOT NULL,
  version BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (id)
);
CREATE TABLE IF NOT EXISTS sundial_entries (
  id BLOB NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (id)
);
CREATE TABLE IF NOT EXISTS sundial_events (
  app BLOB NOT NULL,
  revision BIGINT NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (app, revision)
);
CREATE TABLE IF NOT EXISTS sundial_members (
  app BLOB NOT NULL,
  id BLOB NOT NULL,
  info BLOB NOT NULL,
  previous BIGINT NOT NULL,
  seen BIGINT NOT NULL,
  PRIMARY KEY (app, id)
);
CREATE TABLE IF NOT EXISTS sundial_mutexes (
  id BLOB NOT NULL,
  token BIGINT NOT NULL,
  ttl BIGINT NOT NULL,
  renewed BIGINT NOT NULL,
  PRIMARY KEY (id)
);
CREATE TABLE IF NOT EXISTS sundial_format (
  format BIGINT NOT NULL,
  PRIMARY KEY (format)
);
INSERT INTO sundial_format (format) VALUES (1) ON CONFLICT (format) DO UPDATE SET format = excluded.format;
