# Only `markets` is required. Every key is in docs/configuration.md, in volmon's repository.

markets:
  - ^GSPC     # S&P 500. Any Yahoo symbol will do.
  - ^DJI      # Dow Jones
  - ^IXIC     # Nasdaq
  - ^FTSE     # FTSE 100
  - ^GDAXI    # DAX
  - ^N225     # Nikkei 225
  # Your own file. The calendar tells holidays from missing days; exposure adds losses in money.
  # - {symbol: MINE, name: My index, file: prices.csv, calendar: XNYS, exposure: 2000000}

# portfolios:
#   - {name: Fund, currency: USD, positions: {^GSPC: 5000000, ^GDAXI: -2000000}}  # or file: fund.csv

# limits:
#   - {for: ^GSPC, volatility_above: 30%, warn_at: 80%}

lead: ^GSPC   # optional: one of the markets, which informs the others

state_dir: state      # relative paths start at this file
output_dir: output    # the dashboard, and a copy of each email

model: {name: adaptive}   # or {name: normal, discount: 0.94}, or laplace

# intraday_minutes: 5     # also watch the unfinished day, this often

alerts:
  shocks_per_year: 3      # for each market
  # emails_per_year: 6    # for the whole list; lesser shocks wait for the next message
  # dashboard_url: https://intranet.example.com/volmon/   # if you publish output_dir

  # email:
  #   host: smtp.example.com
  #   port: 587
  #   security: starttls  # or tls, none
  #   username: me
  #   password_env: VOLMON_SMTP_PASSWORD  # the variable's name, never the password
  #   # oauth: {tenant: example.com, client_id: ID}  # Microsoft 365, in place of password_env
  #   from: volmon@example.com
  #   to: [desk@example.com]

  # channels:             # Slack, Teams, Telegram, ntfy or a webhook, by Apprise URL
  #   - {name: slack, url_env: VOLMON_SLACK_URL, min_severity: warning}

  # digest: weekly        # or daily, off. `volmon schedule` sends it weekly; cron users set it here.
  # digest_at: 07:00 Europe/London
  # heartbeat_url_env: VOLMON_HEARTBEAT_URL
