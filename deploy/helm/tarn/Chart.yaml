apiVersion: v2
name: tarn
description: Replicas of Tarn, on your Postgres and your object store
version: 0.1.0
