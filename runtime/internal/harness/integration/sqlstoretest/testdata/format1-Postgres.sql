CREATE TABLE IF NOT EXISTS sundial_records (
  id BYTEA NOT NULL,
  version BIGINT NOT NULL,
  data BYTEA NOT NULL,
  PRIMARY KEY (id)
);
CREATE TABLE IF NOT EXISTS sundial_entries (
  id BYTEA NOT NULL,
  data BYTEA NOT NULL,
  PRIMARY KEY (id)
);
CREATE TABLE IF NOT EXISTS sundial_events (
  app BYTEA NOT NULL,
  revision BIGINT NOT NULL,
  data BYTEA NOT NULL,
  PRIMARY KEY (app, revision)
);
CREATE TABLE IF NOT EXISTS sundial_members (
  app BYTEA NOT NULL,
  id BYTEA NOT NULL,
  info BYTEA NOT NULL,
  previous BIGINT NOT NULL,
  seen BIGINT NOT NULL,
  PRIMARY KEY (app, id)
);
CREATE TABLE IF NOT EXISTS sundial_mutexes (
  id BYTEA NOT NULL,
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
