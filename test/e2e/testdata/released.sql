-- What the first release stored. released.json has what it answered. To make both again:
--   go test ./test/e2e -run TestADumpOfTheFirstRelease -remake-dump
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `lock_fence` (
  `id` tinyint NOT NULL,
  `token` bigint NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `lock_optimistic` (
  `name` varbinary(255) NOT NULL,
  `owner` varbinary(64) DEFAULT NULL,
  `version` bigint NOT NULL,
  `expires_at` datetime(6) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `lock_row` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `name` varbinary(255) NOT NULL,
  `created_at` datetime(6) NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `uk_name` (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `lock_unique` (
  `name` varbinary(255) NOT NULL,
  `owner` varbinary(64) NOT NULL,
  `expires_at` datetime(6) NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `schema_migrations` (
  `version` bigint NOT NULL,
  `dirty` tinyint(1) NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb3;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `schema_migrations` VALUES (6,0);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `voucher` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `title` varchar(200) NOT NULL,
  `stock` bigint NOT NULL,
  `total` bigint NOT NULL,
  `price_cents` bigint NOT NULL DEFAULT '0',
  `external_ref` varbinary(128) DEFAULT NULL,
  `paused` tinyint(1) NOT NULL DEFAULT '0',
  `begin_time` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  `end_time` datetime(6) DEFAULT NULL,
  `pay_within_seconds` int DEFAULT NULL,
  `last_order_at` datetime(6) DEFAULT NULL,
  `created_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  `updated_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  PRIMARY KEY (`id`),
  UNIQUE KEY `uk_external_ref` (`external_ref`),
  CONSTRAINT `chk_stock_not_negative` CHECK ((`stock` >= 0)),
  CONSTRAINT `chk_stock_within_total` CHECK ((`stock` <= `total`))
) ENGINE=InnoDB AUTO_INCREMENT=4 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `voucher` VALUES (1,'A sale',7,9,990,NULL,0,'2026-12-27 10:30:51.075089',NULL,NULL,'2026-12-27 10:30:51.110336','2026-12-27 10:30:51.075089','2026-12-27 10:30:51.075089');
INSERT INTO `voucher` VALUES (2,'秒杀 <b>50%</b> 🎉',2,3,1250,0x5265662DC3A9,1,'2020-01-01 00:00:00.123456','2999-01-01 00:00:00.000000',3600,'2026-12-27 10:30:51.140003','2026-12-27 10:30:51.121675','2026-12-27 10:30:51.574047');
INSERT INTO `voucher` VALUES (3,'A sale',0,1,0,NULL,0,'2026-12-27 10:30:51.577554',NULL,3600,'2026-12-27 10:30:51.582827','2026-12-27 10:30:51.577554','2026-12-27 10:30:51.577554');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `voucher_order` (
  `id` char(20) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `user_id` varbinary(128) NOT NULL,
  `voucher_id` bigint NOT NULL,
  `status` enum('unpaid','paid','cancelled','expired','refunded') NOT NULL DEFAULT 'unpaid',
  `price_cents` bigint NOT NULL DEFAULT '0',
  `payment_ref` varbinary(128) DEFAULT NULL,
  `expires_at` datetime(6) DEFAULT NULL,
  `paid_at` datetime(6) DEFAULT NULL,
  `created_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  `updated_at` datetime(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
  PRIMARY KEY (`id`),
  UNIQUE KEY `uk_user_voucher` (`user_id`,`voucher_id`),
  KEY `idx_voucher_status` (`voucher_id`,`status`,`id`,`price_cents`),
  KEY `idx_payment_expiry` (`payment_ref`,`status`,`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `voucher_order` VALUES ('0shsp38rxddkaq4mxndg',0x616E6E,1,'unpaid',990,NULL,NULL,NULL,'2026-12-27 10:30:51.082138','2026-12-27 10:30:51.082138');
INSERT INTO `voucher_order` VALUES ('0shsp38s00s89hh3v3b0',0x416E6E,1,'paid',990,0x7061792D31,NULL,'2026-12-27 10:30:51.092380','2026-12-27 10:30:51.088606','2026-12-27 10:30:51.092380');
INSERT INTO `voucher_order` VALUES ('0shsp38s3krqzna0qn1g',0x6F275C,1,'cancelled',990,NULL,NULL,NULL,'2026-12-27 10:30:51.094778','2026-12-27 10:30:51.098267');
INSERT INTO `voucher_order` VALUES ('0shsp38s6n7jvdc4d8cg',0xE5BCA0E4B889,1,'refunded',990,0x7061792DE5BCA0E4B889,NULL,'2026-12-27 10:30:51.103462','2026-12-27 10:30:51.100889','2026-12-27 10:30:51.106642');
INSERT INTO `voucher_order` VALUES ('0shsp38sb2fnd4zhn0qg',0x626F62,1,'refunded',990,0x7061792D626F62,NULL,'2026-12-27 10:30:51.114478','2026-12-27 10:30:51.110336','2026-12-27 10:30:51.118021');
INSERT INTO `voucher_order` VALUES ('0shsp38skx8frs3jhcw0',0x616E6E,2,'paid',1250,0x7061792D31,'2026-12-27 11:30:51.128276','2026-12-27 10:30:51.136309','2026-12-27 10:30:51.128276','2026-12-27 10:30:51.136309');
INSERT INTO `voucher_order` VALUES ('0shsp38sskgewfxga2qg',0x626F62,2,'expired',1250,NULL,'2026-12-27 10:30:51.146670',NULL,'2026-12-27 10:30:51.140003','2026-12-27 10:30:51.558567');
INSERT INTO `voucher_order` VALUES ('0shsp390hqm87vz5yy20',0x616E6E,3,'unpaid',0,NULL,'2026-12-27 11:30:51.582827',NULL,'2026-12-27 10:30:51.582827','2026-12-27 10:30:51.582827');
